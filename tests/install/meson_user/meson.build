# A user's project, which has Berth as a subproject.
project('user', 'c')
berth = dependency('berth', version: '>=0.1')
executable('program', 'program.c', dependencies: berth, install: true)
