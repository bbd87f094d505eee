jansson = dependency('jansson', include_type: 'system', required: false)
if jansson.found()
  tap_programs += {
    'trace': executable(
      'trace',
      ['audit.c', 'files.c', 'graphs.c', 'summaries.c', 'timelines.c'],
      dependencies: [runner_dep, heap_spy_dep, jansson],
    ),
  }
  thread_programs += {'trace': tap_programs['trace']}
else
  test('trace', find_program('sh'), args: ['-c', 'echo "built without Jansson"; exit 77'])
endif

# The listener stands in for the library that Nsight injects.
if cc.has_header('nvtx3/nvToolsExt.h', dependencies: cuda_headers)
  listener = shared_library(
    'listener',
    'listener.c',
    dependencies: berth_internal_dep.partial_dependency(compile_args: true, includes: true),
  )
  tap_programs += {
    'nvtx': executable(
      'nvtx',
      'nvtx.c',
      c_args: '-DLISTENER="lib@0@.so"'.format(listener.name()),
      link_with: listener,
      dependencies: [runner_dep, heap_spy_dep],
    ),
  }
else
  test('nvtx', find_program('sh'), args: ['-c', 'echo "built without NVTX"; exit 77'])
endif
