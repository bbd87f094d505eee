sources += files(
  'agenda.c',
  'homeward.c',
  'order.c',
  'outline.c',
  'prefetch.c',
  'traffic.c',
)
