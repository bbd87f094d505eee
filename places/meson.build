sources += files(
  'builtin_resources.c',
  'copy.c',
  'cuda_driver.c',
  'device.c',
  'driver.c',
  'inspect.c',
  'machine.c',
  'resource.c',
  'sim_control.c',
  'staging.c',
  'topology.c',
)
subdir('sim')
