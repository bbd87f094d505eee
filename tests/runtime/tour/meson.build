tour = files(
  'data_stops.c',
  'memory_stops.c',
  'place_stops.c',
  'replay_stops.c',
  'sweeps.c',
  'tour.c',
)
tap_programs += {'tour': executable('tour', tour, dependencies: [runner_dep, heap_spy_dep])}
thread_programs += {'tour': tap_programs['tour']}
