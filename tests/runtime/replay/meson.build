replay = files(
  'automatic.c',
  'failures.c',
  'guests.c',
  'launches.c',
  'loops.c',
  'refusals.c',
  'stage.c',
)
tap_programs += {'replay': executable('replay', replay, dependencies: [runner_dep, heap_spy_dep])}
thread_programs += {'replay': tap_programs['replay']}
