criterion_programs += {
  'support': executable(
    'support',
    'footprint.c',
    'interval_tree.c',
    'lull.c',
    'map.c',
    'quote.c',
    dependencies: [berth_internal_dep, criterion_dep],
  ),
}
