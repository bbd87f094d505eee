mock_cufile = shared_module(
  'mock_cufile',
  'mock_cufile_library.c',
  dependencies: berth_internal_dep.partial_dependency(compile_args: true, includes: true),
  gnu_symbol_visibility: 'default',
)

# For a program that includes mock_cufile.h. It also takes `link_depends: mock_cufile`.
mock_cufile_dep = declare_dependency(
  sources: files('mock_cufile.c'),
  compile_args: '-DMOCK_CUFILE="@0@"'.format(mock_cufile.full_path()),
)

mock_nccl = shared_module(
  'mock_nccl',
  'mock_nccl_library.c',
  dependencies: berth_internal_dep.partial_dependency(includes: true),
  gnu_symbol_visibility: 'default',
)

services = {
  'services': executable(
    'services',
    'assignment.c',
    'direct_io.c',
    'direct_tasks.c',
    'log.c',
    'nccl.c',
    c_args: '-DMOCK_NCCL="@0@"'.format(mock_nccl.full_path()),
    dependencies: [runner_dep, mock_cufile_dep],
    link_depends: [mock_cufile, mock_nccl],
  ),
}
tap_programs += services
thread_programs += services
