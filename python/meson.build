python = import('python').find_installation(pure: false)

if meson.version().version_compare('>=1.3')
  python.extension_module(
    '_core',
    files(
      'core/block.c',
      'core/context.c',
      'core/context_init.c',
      'core/counters.c',
      'core/data.c',
      'core/dep.c',
      'core/form.c',
      'core/group.c',
      'core/host_memory.c',
      'core/interpreter.c',
      'core/job.c',
      'core/machine.c',
      'core/module.c',
      'core/objects.c',
      'core/place.c',
      'core/place_makers.c',
      'core/recording.c',
      'core/request.c',
      'core/resource.c',
      'core/task.c',
      'core/tensor.c',
    'core/turnstile.c',
    ),
    include_directories: '..',
    dependencies: berth_dep,
    c_args: '-Wconversion',
    # Another library in the process may bring a Berth of its own.
    link_args: '-Wl,--exclude-libs,ALL',
    limited_api: '3.11',
    subdir: 'berth',
    install: true,
  )
else
  error('The Python package needs Meson 1.3 or later, which pip fetches.')
endif

install_subdir('berth', install_dir: python.get_install_dir(), exclude_directories: '__pycache__')
