tap_programs += {'topologies': executable('topologies', 'topologies.c', dependencies: runner_dep)}
