tap_programs += {
  'lookahead': executable(
    'lookahead',
    ['tight_budgets.c', 'tiles.c'],
    dependencies: runner_dep,
  ),
}
thread_programs += {'lookahead': tap_programs['lookahead']}

criterion_programs += {
  'traffic': executable(
    'traffic',
    ['model.c'],
    dependencies: [traffic_dep, criterion_dep],
  ),
}
