replay = files(
  'automatic.c',
  'captures.c',
  'failures.c',
  'guests.c',
  'launches.c',
  'lifetimes.c',
  'loops.c',
  'oddities.c',
  'periods.c',
  'refusals.c',
  'stage.c',
  'stencils.c',
  'threads.c',
  'traces.c',
)
tap_programs += {'replay': executable('replay', replay, dependencies: [runner_dep, heap_spy_dep])}
thread_programs += {'replay': tap_programs['replay']}
