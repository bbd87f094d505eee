views = files(
  'boxes.c',
  'coherence.c',
  'games.c',
  'halos.c',
  'refusals.c',
  'setbacks.c',
  'sheet.c',
  'tiles.c',
)
tap_programs += {'views': executable('views', views, dependencies: [runner_dep, heap_spy_dep])}
thread_programs += {'views': tap_programs['views']}
