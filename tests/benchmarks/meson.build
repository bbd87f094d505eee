wrong_peers = []
foreach name : ['careless_runtime', 'idle_solver']
  wrong_peers += shared_module(
    name,
    name + '.c',
    name_prefix: '',
    include_directories: ['../..', '../../include'],
  )
endforeach

test(
  'benchmarks',
  find_program('smoke.py'),
  args: [meson.project_build_root()] + (get_option('b_sanitize') == 'none' ? [] : ['--sanitized']),
  depends: [benchmark_programs, benchmark_modules, wrong_peers],
  protocol: 'tap',
  timeout: 300,
)

test(
  'benchmark-tables',
  find_program('tables.py'),
  args: meson.project_build_root(),
  depends: benchmark_programs,
  protocol: 'tap',
  timeout: 300,
)
