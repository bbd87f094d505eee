program = executable(
  'scheduler',
  ['budget.c', 'order.c', 'transfers.c', 'virtual_time.c', 'workers.c'],
  dependencies: runner_dep,
)
tap_programs += {'scheduler': program}
thread_programs += {'scheduler': program}
