random_parts = [
  'random/actions.c',
  'random/census.c',
  'random/contents.c',
  'random/crews.c',
  'random/data_steps.c',
  'random/departures.c',
  'random/draw.c',
  'random/entries.c',
  'random/fold_steps.c',
  'random/grid_steps.c',
  'random/homes.c',
  'random/launch_steps.c',
  'random/lease_steps.c',
  'random/model.c',
  'random/narrate.c',
  'random/operation_steps.c',
  'random/record_steps.c',
  'random/rehearsal.c',
  'random/repeat_steps.c',
  'random/rules.c',
  'random/script.c',
  'random/setup.c',
  'random/spots.c',
  'random/steps.c',
  'random/tally.c',
  'random/task_steps.c',
  'random/trouble.c',
  'random/view_steps.c',
  'random/wait_steps.c',
]
random_dep = declare_dependency(
  link_with: static_library('random', random_parts, dependencies: fixtures_dep),
  dependencies: [fixtures_dep, heap_spy_dep],
)
contracts = [
  'deadlocks.c',
  'entanglements.c',
  'failures.c',
  'groups.c',
  'guest.c',
  'interruptions.c',
  'mirrors.c',
  'operations.c',
  'ownership.c',
  'resources.c',
  'shapes.c',
  'stream_state.c',
  'streams.c',
  'tasks.c',
  'threads.c',
]

foreach name, files : {
  'contracts': contracts,
  'device-faults': 'device_faults.c',
  'soak': 'soak.c',
}
  tap_programs += {name: executable(name, files, dependencies: runner_dep)}
  thread_programs += {name: tap_programs[name]}
endforeach

tap_programs += {
  'random-programs': executable(
    'random-programs',
    'random/programs.c',
    dependencies: [random_dep, runner_dep],
  ),
  'allocation': executable(
    'allocation',
    'growth.c',
    dependencies: [runner_dep, heap_spy_dep],
  ),
  'first-result': executable('first-result', 'first_result.c', dependencies: runner_dep),
  'exit-order': executable('exit-order', 'exit_order.c', dependencies: fixtures_dep),
}
thread_programs += {'random-programs': tap_programs['random-programs']}

criterion_programs += {
  'api': executable(
    'api',
    ['arguments.c', 'descriptors.c', 'settings.c'],
    dependencies: criterion_fixtures_dep,
  ),
}

subdir('places')
subdir('views')
subdir('lookahead')
subdir('reductions')
subdir('replay')
subdir('pledges')
subdir('ranks')
subdir('tour')
