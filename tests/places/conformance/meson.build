trial_dep = declare_dependency(
  link_with: static_library('trial', 'kernels.c', 'trial.c', dependencies: berth_internal_dep),
  dependencies: [driver_kit_dep, runner_dep],
)

tap_programs += {
  'conformance': executable(
    'conformance',
    'arrays.c',
    'capture_modes.c',
    'captures.c',
    'contexts.c',
    'copies.c',
    'devices.c',
    'fills.c',
    'graphs.c',
    'green.c',
    'launches.c',
    'loops.c',
    'mappings.c',
    'memory.c',
    'pools.c',
    'registrations.c',
    'streams.c',
    'updates.c',
    'waits.c',
    dependencies: trial_dep,
  ),
  'conformance_fault': executable('conformance_fault', 'fault.c', dependencies: trial_dep),
}
