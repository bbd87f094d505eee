# libberth-mpi, if there is an MPI. It uses only the public API.

mpi = dependency('', required: false)
# A parent project must ask, since most have no use for it.
if standalone ? get_option('mpi').allowed() : get_option('mpi').enabled()
  # The first is Debian's name for the MPI that mpirun belongs to. The last asks mpicc.
  mpi_packages = ['mpi-c', 'ompi-c', 'mpich', 'mpi']
  if get_option('mpi_package') != ''
    mpi_packages = [get_option('mpi_package')]
  endif
  mpi = dependency(
    mpi_packages,
    include_type: 'system',
    required: get_option('mpi').enabled() or get_option('mpi_package') != '',
  )
endif

berth_mpi_dep = dependency('', required: false)
if not mpi.found()
  subdir_done()
endif

mpi_objects = static_library(
  'berth-mpi-objects',
  'context.c',
  'errors.c',
  'shares.c',
  'traffic.c',
  'transport.c',
  include_directories: ['..', '../include'],
  implicit_include_directories: false,
  dependencies: mpi,
  c_args: ['-Wconversion', whole_program],
  gnu_symbol_visibility: 'hidden',
  pic: true,
  override_options: plain_objects,
  build_by_default: false,
)
mpi_prelinked = custom_target(input: mpi_objects, output: 'berth-mpi-prelinked.o', command: prelink)
mpi_static = static_library(
  'berth-mpi',
  custom_target(input: mpi_prelinked, output: 'berth-mpi.o', command: localize),
  pic: true,
  build_by_default: standalone,
  install: standalone,
)

mpi_shared = shared_library(
  'berth-mpi',
  link_whole: mpi_objects,
  link_with: shared,
  link_args: whole_program,
  dependencies: mpi,
  version: meson.project_version(),
  soversion: abi_version,
  build_by_default: wants_shared,
  install: wants_shared,
)

berth_mpi_dep = declare_dependency(link_with: mpi_static, dependencies: [berth_dep, mpi])
