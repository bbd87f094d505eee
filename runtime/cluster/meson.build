sources += files(
  'boxes.c',
  'cluster.c',
  'copies.c',
  'deeds.c',
  'joining.c',
  'owners.c',
  'partials.c',
  'requests.c',
  'tasks.c',
)
