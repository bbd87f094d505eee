berth_info = executable(
  'berth-info',
  'info/as_json.c',
  'info/as_text.c',
  'info/main.c',
  dependencies: program_common_dep,
  c_args: '-Wconversion',
  install: true,
)
