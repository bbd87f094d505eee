context_places = files(
  'collectives.c',
  'composite.c',
  'composite_memory.c',
  'fields.c',
  'foreign_homes.c',
  'grids.c',
  'member_failures.c',
  'members.c',
  'open_grids.c',
  'ordering.c',
  'own_memory.c',
  'parts.c',
  'refusals.c',
  'replicated.c',
  'roll.c',
  'routing.c',
  'shares.c',
  'shortage.c',
)
if have_nvcc
  context_places += nvcc_object.process('sweep_kernels.cu', extra_args: '-std=c++17')
else
  context_places += files('no_sweep_kernels.c')
endif

tap_programs += {
  'context-places': executable('context-places', context_places, dependencies: runner_dep),
}
thread_programs += {'context-places': tap_programs['context-places']}
