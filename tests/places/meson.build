subdir('buffers')
subdir('services')
subdir('copies')
subdir('algebra')
subdir('composite')
subdir('sites')
subdir('topology')
subdir('sim')
subdir('conformance')

tap_programs += {'staging': executable('staging', 'staging.c', dependencies: runner_dep)}
thread_programs += {'staging': tap_programs['staging']}
