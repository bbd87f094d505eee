sources += files(
  'descriptor.c',
  'footprint.c',
  'heap.c',
  'interval_tree.c',
  'pool.c',
  'settings.c',
  'status.c',
  'thread.c',
)
