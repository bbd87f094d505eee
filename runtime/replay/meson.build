sources += files(
  'compile.c',
  'launches.c',
  'line.c',
  'lowering.c',
  'play.c',
  'program.c',
  'record.c',
  'recording.c',
)
