tap_programs += {
  'lookahead': executable(
    'lookahead',
    ['copies.c', 'plans.c', 'priorities.c', 'shortage.c', 'tight_budgets.c', 'tiles.c', 'victims.c'],
    dependencies: runner_dep,
  ),
}
thread_programs += {'lookahead': tap_programs['lookahead']}

criterion_programs += {
  'traffic': executable(
    'traffic',
    ['model.c', 'traffic.c'],
    dependencies: [traffic_dep, criterion_dep],
  ),
}
