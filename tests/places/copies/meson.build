tap_programs += {
  'copies': executable(
    'copies_test',
    'arrays.c',
    'boxes.c',
    'contexts.c',
    'ends.c',
    'failures.c',
    'fills.c',
    'linear.c',
    'pointers.c',
    'registrations.c',
    dependencies: runner_dep,
  ),
}
