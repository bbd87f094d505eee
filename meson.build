project(
  'berth',
  'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0.0',
  default_options: ['c_std=c11', 'buildtype=debugoptimized', 'optimization=3', 'warning_level=2'],
)

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', language: 'c')

cuda_headers = declare_dependency(compile_args: ['-isystem', '/usr/local/cuda/include'])
library_deps = [
  cuda_headers,
  dependency('hwloc'),
  dependency('threads'),
  cc.find_library('dl'),
  cc.find_library('m'),
]

sources = []
subdir('support')
subdir('places')
subdir('scheduler')
subdir('runtime')

core = static_library(
  'berth-core',
  sources,
  include_directories: ['.', 'include'],
  dependencies: library_deps,
  c_args: ['-Wconversion'],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
# For tests, which may reach inside.
berth_internal_dep = declare_dependency(
  link_with: core,
  include_directories: ['.', 'include'],
  dependencies: library_deps,
)
# For everything else.
berth_dep = declare_dependency(link_with: core, include_directories: 'include')

subdir('examples')
subdir('benchmarks')
subdir('tests')
