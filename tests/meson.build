# Each folder builds its programs and adds them, by name, to one of these.
criterion_programs = {}
plain_programs = {} # exit 0 to pass, or print a reason and exit 77 to skip
tap_programs = {}
# Plain and TAP programs that are also run under ThreadSanitizer, where Criterion cannot run.
thread_programs = {}

subdir('fixtures')
subdir('support')
subdir('places')
subdir('scheduler')
subdir('runtime')
subdir('api')
subdir('fuzz')
subdir('trace')
subdir('examples')
subdir('mpi')
subdir('benchmarks')
subdir('tools')
subdir('install')

# Named as a file, since Criterion prints no diagnostics when it is given "-".
criterion_args = ['--tap=/dev/stdout']
foreach name, program : criterion_programs
  test(name, program, args: criterion_args, protocol: 'tap', suite: 'library', timeout: 300)
endforeach
foreach name, program : plain_programs + tap_programs
  test(
    name,
    program,
    protocol: name in tap_programs ? 'tap' : 'exitcode',
    suite: name in thread_programs ? ['library', 'threads'] : 'library',
    timeout: 900, # for the sanitizers; their runner finds a hung test sooner
  )
endforeach

subdir('faults')
