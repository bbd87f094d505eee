program = executable(
  'scheduler',
  [
    'budget.c',
    'busy.c',
    'convoys.c',
    'costs.c',
    'crews.c',
    'insight.c',
    'order.c',
    'pace.c',
    'placement.c',
    'transfers.c',
    'virtual_time.c',
    'waking.c',
    'workers.c',
  ],
  dependencies: runner_dep,
)
tap_programs += {'scheduler': program}
thread_programs += {'scheduler': program}
