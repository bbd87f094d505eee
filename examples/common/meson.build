# What the examples share with the benchmarks and berth-info. Its headers are named from the root.
source_root = include_directories('../..')

program_common = static_library(
  'program-common',
  'command.c',
  'failure.c',
  'fleet.c',
  'memory_limit.c',
  'report.c',
  include_directories: source_root,
  dependencies: berth_dep,
  c_args: '-Wconversion',
)
program_common_dep = declare_dependency(
  link_with: program_common,
  include_directories: source_root,
  dependencies: berth_dep,
)
