tap_programs += {
  'buffers': executable(
    'buffers',
    ['clones.c', 'conformance.c', 'journal.c', 'makers.c', 'managed.c', 'retention.c'],
    dependencies: [runner_dep, heap_spy_dep],
  ),
}
thread_programs += {'buffers': tap_programs['buffers']}
