tap_programs += {
  'bad-arguments': executable(
    'bad-arguments',
    'contexts.c',
    'copies.c',
    'extremes.c',
    'limits.c',
    'lone_network.c',
    'machines.c',
    'memory.c',
    'places.c',
    'sizes.c',
    'table.c',
    'tasks.c',
    c_args: '-Wno-missing-field-initializers', # a row gives only the fields that it is about
    dependencies: [runner_dep, heap_spy_dep],
  ),
}
test('bad-arguments-complete', find_program('complete.sh'), args: shared)
