project(
  'berth',
  'c',
  version: '1.0.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0.0',
  default_options: [
    'c_std=c11',
    'debug=true',
    'optimization=3',
    'warning_level=2',
    'pkgconfig.relocatable=true',
  ],
)

fs = import('fs')
cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', language: 'c')

# Inside a wheel or another project, only what that links is built.
standalone = not get_option('python') and not meson.is_subproject()

subdir('meson/driver_headers')

hwloc = dependency('hwloc', version: '>=2.0')
libc_parts = [dependency('threads'), cc.find_library('dl'), cc.find_library('m')]

sources = []
subdir('support')
subdir('places')
subdir('scheduler')
subdir('runtime')

# A task passes through many small functions in many files, so optimising across them pays. The
# objects keep plain code too, for the tests, which replace some of those functions.
whole_program = []
as_plain_code = []
if cc.get_id() == 'gcc' and get_option('b_sanitize') == 'none'
  whole_program = ['-flto=auto', '-ffat-lto-objects']
  as_plain_code = ['-flinker-output=nolto-rel']
endif

# Whatever a parent project asks: the objects must hold plain code, and static names may repeat.
plain_objects = ['b_lto=false', 'unity=off']

core = static_library(
  'berth-core',
  sources,
  include_directories: ['.', 'include'],
  dependencies: [cuda_headers, hwloc, libc_parts],
  c_args: ['-Wconversion', whole_program],
  gnu_symbol_visibility: 'hidden',
  pic: true,
  override_options: plain_objects,
)

# Visibility means nothing in an archive. So its objects are linked into one, whose hidden symbols
# can then be made local, where they cannot clash with a program's.
prelink = [cc.cmd_array(), whole_program, as_plain_code]
prelink += ['-r', '-nostdlib', '-o', '@OUTPUT@', '-Wl,--whole-archive', '@INPUT@']
localize = [find_program('objcopy'), '--localize-hidden', '@INPUT@', '@OUTPUT@']
prelinked = custom_target(input: core, output: 'berth-prelinked.o', command: prelink)
localized = custom_target(input: prelinked, output: 'berth.o', command: localize)
static = static_library(
  'berth',
  localized,
  pic: true,
  build_by_default: standalone,
  install: standalone,
)

# The public API, and nothing else. Being static, a program built on it can be copied elsewhere.
berth_dep = declare_dependency(
  link_with: static,
  include_directories: 'include',
  dependencies: [hwloc.partial_dependency(link_args: true), libc_parts],
)
# For tests, which may reach inside.
berth_internal_dep = declare_dependency(
  link_with: core,
  link_args: whole_program == [] ? [] : '-fno-lto',
  include_directories: ['.', 'include'],
  dependencies: [cuda_headers, hwloc, libc_parts],
)

if get_option('python')
  subdir('python')
  subdir_done()
endif

abi_version = meson.project_version().split('.')[0]
wants_shared = standalone or get_option('default_library') != 'static'
shared = shared_library(
  'berth',
  link_whole: core,
  link_args: whole_program,
  dependencies: [hwloc, libc_parts],
  version: meson.project_version(),
  soversion: abi_version,
  build_by_default: wants_shared,
  install: wants_shared,
)

subdir('mpi')
subdir('packaging')
if meson.is_subproject()
  subdir_done()
endif

subdir('examples/common')
subdir('tools')

criterion_dep = dependency('criterion', include_type: 'system', required: get_option('tests'))
with_programs = get_option('programs') or criterion_dep.found()
summary(
  {
    'CUDA headers': cuda_header_dir,
    'MPI': mpi.found(),
    'Examples, benchmarks': with_programs,
    'Tests': criterion_dep.found(),
  },
  bool_yn: true,
)
if with_programs
  subdir('meson/extras')
  subdir('examples')
  subdir('benchmarks')
endif
if criterion_dep.found()
  subdir('tests')
endif
