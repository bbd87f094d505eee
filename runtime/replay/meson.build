sources += files(
  'binding.c',
  'blanks.c',
  'compile.c',
  'guest_graph.c',
  'launches.c',
  'line.c',
  'lowering.c',
  'play.c',
  'program.c',
  'record.c',
  'recording.c',
)
