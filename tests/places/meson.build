subdir('buffers')
subdir('sim')

tap_programs += {'staging': executable('staging', 'staging.c', dependencies: runner_dep)}
