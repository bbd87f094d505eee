sources += files(
  'activity.c',
  'busy.c',
  'dot.c',
  'events.c',
  'lineage.c',
  'nvtx.c',
  'summary.c',
  'timeline.c',
  'timers.c',
  'tracer.c',
)
