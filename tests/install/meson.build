# An instrumented library needs its sanitizer's runtime, so it is not what a user installs.
if get_option('b_sanitize') == 'none'
  test(
    'install',
    find_program('staged'),
    args: [meson.project_build_root(), get_option('prefix')]
    + (cuda_math_dep.found() ? [toolkit / 'include'] : []),
    depends: [shared, static, berth_info] + (mpi.found() ? [mpi_shared, mpi_static] : []),
    protocol: 'tap',
    timeout: 300,
  )
endif

# The scripts compile these themselves. Naming them here tells editors and clang-tidy how.
foreach name : ['program', 'no_device']
  executable(name, name + '.c', dependencies: berth_dep, build_by_default: false)
endforeach
if berth_mpi_dep.found()
  executable('on_ranks', 'on_ranks.c', dependencies: berth_mpi_dep, build_by_default: false)
endif
