tap_programs += {
  'views': executable(
    'views',
    ['boxes.c', 'coherence.c', 'halos.c', 'refusals.c', 'setbacks.c', 'sheet.c', 'tiles.c'],
    dependencies: [runner_dep, heap_spy_dep],
  ),
}
thread_programs += {'views': tap_programs['views']}
