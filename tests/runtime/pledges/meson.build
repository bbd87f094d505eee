pledges = files(
  'bounds.c',
  'launch_limits.c',
  'own_calls.c',
  'poison.c',
  'read_only.c',
  'suspects.c',
)
tap_programs += {'pledges': executable('pledges', pledges, dependencies: runner_dep)}
thread_programs += {'pledges': tap_programs['pledges']}
