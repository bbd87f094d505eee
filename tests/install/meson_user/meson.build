# A user's project, which has Berth as a subproject.
project('user', 'c')
berth = dependency('berth', version: '>=1.0')
executable('program', 'program.c', dependencies: berth, install: true)

berth_mpi = dependency('berth-mpi', required: false)
if berth_mpi.found()
  executable('on_ranks', 'on_ranks.c', dependencies: berth_mpi)
endif
