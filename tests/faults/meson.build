# These are meant to fail, so they run only when asked for: see .ci/faults.
add_test_setup('default', exclude_suites: 'faults', is_default: true)

in_criterion = executable(
  'in_criterion',
  'in_criterion.c',
  dependencies: criterion_dep,
  build_by_default: false,
)
foreach fault : ['assertion', 'crash', 'teardown', 'overrun', 'leak', 'overflow']
  args = criterion_args + ['--filter', 'fault' / fault]
  test(fault, in_criterion, args: args, protocol: 'tap', suite: 'faults')
endforeach

in_main = executable('in_main', 'in_main.c', dependencies: libc_parts, build_by_default: false)
test('race', in_main, args: 'race', suite: 'faults')
test('hang', in_main, args: 'hang', suite: 'faults', timeout: 1)
foreach fault : ['cut-short', 'silence']
  test(fault, in_main, args: fault, protocol: 'tap', suite: 'faults')
endforeach
