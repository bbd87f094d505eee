criterion_programs += {
  'support': executable(
    'support',
    'footprint.c',
    'interval_tree.c',
    dependencies: [berth_internal_dep, criterion_dep],
  ),
}
