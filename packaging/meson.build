# How other builds find Berth: as a subproject of theirs, or installed, by pkg-config or CMake.

if meson.is_subproject()
  # The first of these also answers a project that does not say which it wants.
  if wants_shared
    berth_shared_dep = declare_dependency(link_with: shared, include_directories: '../include')
    meson.override_dependency('berth', berth_shared_dep, static: false)
  endif
  meson.override_dependency('berth', berth_dep, static: true)
  if mpi.found()
    if wants_shared
      berth_mpi_shared_dep = declare_dependency(
        link_with: mpi_shared,
        dependencies: [berth_shared_dep, mpi],
      )
      meson.override_dependency('berth-mpi', berth_mpi_shared_dep, static: false)
    endif
    meson.override_dependency('berth-mpi', berth_mpi_dep, static: true)
  endif
  subdir_done()
endif

install_subdir(
  '../include/berth',
  exclude_files: mpi.found() ? [] : ['mpi.h'],
  install_dir: get_option('includedir'),
)

# hwloc is named by flags. As a required package, it would make even users of the shared library
# install its development files.
hwloc_libdir = hwloc.get_variable(pkgconfig: 'libdir', default_value: '')
pkgconfig = import('pkgconfig')
pkgconfig.generate(
  name: 'berth',
  description: 'Task graphs with automatic data placement, on GPUs and CPUs',
  libraries: ['-L${libdir}', '-lberth'],
  libraries_private: (hwloc_libdir == '' ? [] : ['-L' + hwloc_libdir])
  + ['-lhwloc', '-pthread', '-ldl', '-lm'],
)
# MPI is left to mpicc, since many have no package, or none on the path.
if mpi.found()
  pkgconfig.generate(
    name: 'berth-mpi',
    description: 'Berth on the ranks of an MPI job; compile with mpicc',
    libraries: ['-L${libdir}', '-lberth-mpi'],
    requires: 'berth = ' + meson.project_version(),
  )
endif

# From templates, since Meson's own module would need CMake to be there.
libdir = get_option('prefix') / get_option('libdir')
cmake_facts = {
  'version': meson.project_version(),
  'abi_version': abi_version,
  'pointer_bytes': cc.sizeof('void *'),
  'libdir': libdir,
  'includedir': get_option('prefix') / get_option('includedir'),
  'hwloc_libdir': hwloc_libdir,
  'with_mpi': mpi.found() ? 'TRUE' : 'FALSE',
}
foreach name : ['berth-config.cmake', 'berth-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: cmake_facts,
    install_dir: get_option('libdir') / 'cmake/berth',
  )
endforeach
