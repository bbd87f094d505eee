subdir('buffers')
subdir('services')
subdir('copies')
subdir('sim')

tap_programs += {'staging': executable('staging', 'staging.c', dependencies: runner_dep)}
thread_programs += {'staging': tap_programs['staging']}
tap_programs += {'topologies': executable('topologies', 'topologies.c', dependencies: runner_dep)}
