sources += files(
  'descriptor.c',
  'footprint.c',
  'heap.c',
  'interval_tree.c',
  'log.c',
  'pool.c',
  'ranking.c',
  'roster.c',
  'settings.c',
  'status.c',
  'thread.c',
  'vector.c',
)
