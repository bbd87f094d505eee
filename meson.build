project(
  'berth',
  'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0.0',
  default_options: ['c_std=c11', 'debug=true', 'optimization=3', 'warning_level=2'],
)

fs = import('fs')
cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', language: 'c')

# CUDA. The library needs only the driver's headers; the rest is for programs that have kernels.

nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: false)
toolkit = '/usr/local/cuda'
if nvcc.found()
  nvcc_path = run_command('realpath', nvcc.full_path(), check: true).stdout().strip()
  toolkit = fs.parent(fs.parent(nvcc_path))
endif

cuda_header_dir = get_option('driver_headers')
if cuda_header_dir == ''
  cuda_header_dir = toolkit / 'include'
endif
cuda_headers = declare_dependency(
  compile_args: '-isystem' + meson.project_source_root() / cuda_header_dir,
)
assert(
  cc.compiles(
    '#include <cuda.h>\n_Static_assert(CUDA_VERSION >= 12050, "");',
    dependencies: cuda_headers,
    name: 'cuda.h of CUDA 12.5 or later',
  ),
  f'@cuda_header_dir@ has no cuda.h of CUDA 12.5 or later. Name its folder with -Ddriver_headers, '
  + 'or run tools/demo, which fetches it.',
)

use_toolkit = get_option('cuda').require(nvcc.found(), error_message: 'nvcc was not found')
if use_toolkit.allowed()
  release = run_command(nvcc, '--version', check: true).stdout().split('release ')[1].split(',')[0]
  use_toolkit = use_toolkit.require(
    release.version_compare('>=12.5'),
    error_message: f'nvcc is of CUDA @release@, not 12.5 or later',
  )
endif
if use_toolkit.allowed()
  # Each nvcc refuses host compilers that are newer than itself.
  trial_output = meson.project_build_root() / 'nvcc-trial.ii'
  trial = run_command(nvcc, '--preprocess', '--x=cu', '/dev/null', '-o', trial_output, check: false)
  if trial.returncode() != 0
    warning('nvcc does not work, so programs will have no kernels:\n' + trial.stderr())
  endif
  use_toolkit = use_toolkit.require(trial.returncode() == 0, error_message: 'nvcc does not work')
endif
toolkit_libs = [toolkit / 'lib64', toolkit / 'lib']
cudart = cc.find_library('cudart', dirs: toolkit_libs, required: use_toolkit)
have_nvcc = cudart.found()

nvcc_args = [
  '-O3',
  '--generate-code=arch=compute_90,code=[sm_90,compute_90]',
  '--generate-code=arch=compute_75,code=compute_75',
  '--compiler-options=-fPIC,-Wall,-Wextra',
  '-I' + meson.project_source_root(),
  '-I' + meson.project_source_root() / 'include',
]
if get_option('werror')
  nvcc_args += '--Werror=all-warnings'
endif

cudart_dep = dependency('', required: false)
cuda_math_dep = dependency('', required: false)
if have_nvcc
  nvcc_object = generator(
    nvcc,
    arguments: nvcc_args
    + ['@EXTRA_ARGS@', '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
    output: '@PLAINNAME@.o',
    depfile: '@PLAINNAME@.d',
  )
  cudart_dep = declare_dependency(
    compile_args: '-isystem' + toolkit / 'include',
    dependencies: [cudart, cc.find_library('stdc++')],
  )

  math_libs = []
  have_math_libs = true
  foreach name : ['cublas', 'cusolver', 'cusparse']
    math_libs += cc.find_library(name, dirs: toolkit_libs, required: false)
    have_math_libs = have_math_libs and math_libs[-1].found()
  endforeach
  if have_math_libs
    cuda_math_dep = declare_dependency(dependencies: [cudart_dep, math_libs])
  endif
endif

openblas = dependency('openblas', include_type: 'system', required: false)
lapacke = dependency('lapacke', include_type: 'system', required: false)
blas_dep = dependency('', required: false)
if openblas.found() and lapacke.found()
  blas_dep = declare_dependency(dependencies: [openblas, lapacke])
endif

# The library.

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

core = static_library(
  'berth-core',
  sources,
  include_directories: ['.', 'include'],
  dependencies: [cuda_headers, hwloc, libc_parts],
  c_args: ['-Wconversion', whole_program],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

# Until 1.0, a minor release may break the ABI.
version = meson.project_version().split('.')
shared = shared_library(
  'berth',
  link_whole: core,
  link_args: whole_program,
  dependencies: [hwloc, libc_parts],
  version: meson.project_version(),
  soversion: version[0] == '0' ? '0.' + version[1] : version[0],
  install: true,
)

# Visibility means nothing in an archive. So its objects are linked into one, whose hidden symbols
# can then be made local, where they cannot clash with a program's.
prelinked = custom_target(
  input: core,
  output: 'berth-prelinked.o',
  command: [cc.cmd_array(), whole_program, as_plain_code]
  + ['-r', '-nostdlib', '-o', '@OUTPUT@', '-Wl,--whole-archive', '@INPUT@'],
)
localized = custom_target(
  input: prelinked,
  output: 'berth.o',
  command: [find_program('objcopy'), '--localize-hidden', '@INPUT@', '@OUTPUT@'],
)
static = static_library('berth', localized, pic: true, install: true)

install_subdir('include/berth', install_dir: get_option('includedir'))
import('pkgconfig').generate(
  shared,
  description: 'Task graphs with automatic data placement, on GPUs and CPUs',
  libraries_private: [hwloc, libc_parts],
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

subdir('examples')
subdir('benchmarks')
subdir('tools')

criterion_dep = dependency('criterion', include_type: 'system', required: get_option('tests'))
if criterion_dep.found()
  subdir('tests')
endif

summary(
  {
    'CUDA headers': cuda_header_dir,
    'nvcc': have_nvcc,
    'cuBLAS, cuSOLVER, cuSPARSE': cuda_math_dep.found(),
    'OpenBLAS, LAPACKE': blas_dep.found(),
    'Tests': criterion_dep.found(),
  },
  bool_yn: true,
)
