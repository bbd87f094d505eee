if not berth_mpi_dep.found()
  test('mpi_transport', shell, args: skip + ['MPI'])
  subdir_done()
endif

# In no suite for ThreadSanitizer, which cannot see how MPI orders its own threads.
mpi_transport = executable(
  'mpi_transport',
  'cases.c',
  'contexts.c',
  'network.c',
  'refusals.c',
  'shares.c',
  '../fixtures/expect.c',
  link_with: mpi_objects,
  link_args: ['-Wl,--wrap=malloc', '-Wl,--wrap=calloc', '-fno-lto'],
  dependencies: [program_common_dep, mpi],
)
test('mpi_transport', find_program('run'), args: mpi_transport, protocol: 'tap', timeout: 900)
