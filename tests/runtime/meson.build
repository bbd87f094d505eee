programs = {
  'random-programs': [
    'random/data_steps.c',
    'random/draw.c',
    'random/model.c',
    'random/narrate.c',
    'random/programs.c',
    'random/task_steps.c',
    'random/wait_steps.c',
  ],
}
foreach name, files : programs
  program = executable(name, files, dependencies: runner_dep)
  tap_programs += {name: program}
  thread_programs += {name: program}
endforeach
