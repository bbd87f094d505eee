# An instrumented library needs its sanitizer's runtime, so it is not what a user installs.
if get_option('b_sanitize') == 'none'
  test(
    'install',
    find_program('check'),
    args: [meson.project_build_root(), cuda_math_dep.found() ? toolkit / 'include' : ''],
    depends: [shared, static, berth_info],
    protocol: 'tap',
    timeout: 300,
  )
endif

# The script compiles this itself. Naming it here tells editors and clang-tidy how.
executable('program', 'program.c', dependencies: berth_dep, build_by_default: false)
