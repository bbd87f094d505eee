program = executable(
  'scheduler',
  [
    'budget.c',
    'busy.c',
    'costs.c',
    'order.c',
    'placement.c',
    'transfers.c',
    'virtual_time.c',
    'workers.c',
  ],
  dependencies: runner_dep,
)
tap_programs += {'scheduler': program}
thread_programs += {'scheduler': program}
