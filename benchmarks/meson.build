# Every target is declared here, so that the programs and their modules land in one folder.

harness = static_library(
  'harness',
  'harness/choice.c',
  'harness/figure.c',
  'harness/machine.c',
  'harness/module.c',
  'harness/outcome.c',
  dependencies: program_common_dep,
  c_args: '-Wconversion',
)

benchmark_programs = [
  executable(
    'overhead',
    'tasks/board.c',
    'tasks/footprint.c',
    'tasks/isolate.c',
    'tasks/main.c',
    'tasks/race.c',
    'tasks/rig.c',
    'tasks/usage.c',
    'tasks/workload.c',
    link_with: harness,
    dependencies: program_common_dep,
    c_args: ['-Wconversion'] + (get_option('b_sanitize') == 'none' ? [] : ['-DSANITIZED']),
  ),
  executable(
    'window',
    'tasks/backlog.c',
    'tasks/window.c',
    'tasks/workload.c',
    link_with: harness,
    dependencies: program_common_dep,
    c_args: '-Wconversion',
  ),
]

benchmark_programs += executable(
  'replay',
  'loops/automatic.c',
  'loops/cg.c',
  'loops/edges.c',
  'loops/explicit.c',
  'loops/main.c',
  'loops/series.c',
  'tasks/board.c',
  'tasks/rig.c',
  'tasks/workload.c',
  have_nvcc ? [nvcc_object.process('loops/peers/graph.cu'), 'loops/peers/cg.c'] : [],
  link_with: harness,
  dependencies: krylov_dep,
  c_args: ['-Wconversion'] + (have_nvcc ? ['-DHAVE_KERNELS'] : []),
)

if berth_mpi_dep.found()
  benchmark_programs += executable(
    'ranks',
    'loops/series.c',
    'ranks/main.c',
    link_with: harness,
    dependencies: [program_common_dep, berth_mpi_dep],
    c_args: '-Wconversion',
  )
endif

# The tests run these workloads too.
traffic = static_library(
  'traffic',
  'traffic/graph.c',
  'traffic/model.c',
  'traffic/run.c',
  'traffic/workloads.c',
  have_nvcc ? nvcc_object.process('traffic/mix.cu') : [],
  dependencies: program_common_dep,
  c_args: ['-Wconversion'] + (have_nvcc ? ['-DHAVE_KERNELS'] : []),
)
traffic_dep = declare_dependency(link_with: traffic, dependencies: [program_common_dep, cudart_dep])
benchmark_programs += executable(
  'out-of-core',
  'traffic/main.c',
  link_with: harness,
  dependencies: traffic_dep,
  c_args: '-Wconversion',
)

multi_gpu_targets = [
  executable(
    'broadcast',
    'replicas/by_berth.c',
    'replicas/by_hand.c',
    'replicas/main.c',
    'replicas/trial.c',
    link_with: harness,
    dependencies: program_common_dep,
    c_args: '-Wconversion',
  ),
  executable(
    'grid',
    'launches/main.c',
    'launches/rows.c',
    link_with: harness,
    dependencies: program_common_dep,
    c_args: '-Wconversion',
  ),
]
benchmark_programs += multi_gpu_targets

# The modules that can be built here: their sources and dependencies, by name.
peers = {}

starpu = dependency('starpu-1.4', 'starpu-1.3', include_type: 'system', required: false)
if starpu.found()
  peers += {'overhead-starpu': ['tasks/peers/starpu.c', starpu]}
endif

if have_nvcc
  peers += {'overhead-cuda': [nvcc_object.process('tasks/peers/cuda.cu'), cudart_dep]}
  peers += {'grid-cuda': [nvcc_object.process('launches/peers/cuda.cu'), cudart_dep]}
  nccl = cc.find_library('nccl', dirs: toolkit_libs, required: false)
  if nccl.found() and cc.has_header('nccl.h', dependencies: cudart_dep)
    peers += {'broadcast-nccl': ['replicas/peers/nccl.c', [cudart_dep, nccl]]}
  endif
  benchmark_programs += executable(
    'memory',
    'transfers/copies.c',
    'transfers/file.c',
    'transfers/main.c',
    'transfers/startup.c',
    'transfers/temporaries.c',
    link_with: harness,
    dependencies: histogram_dep,
    c_args: '-Wconversion',
  )
endif

if cuda_math_dep.found()
  benchmark_programs += executable(
    'kernels',
    'kernels/bench.c',
    'kernels/main.c',
    link_with: harness,
    dependencies: [program_common_dep, cuda_math_dep],
    c_args: '-Wconversion',
  )
endif

if cholesky_dep.found()
  benchmark_programs += executable(
    'cholesky',
    'factor/contest.c',
    'factor/main.c',
    'factor/replayed.c',
    link_with: harness,
    dependencies: cholesky_dep,
    c_args: '-Wconversion',
  )
  multi_gpu_targets += executable(
    'scaling',
    'speedup/cholesky.c',
    'speedup/main.c',
    'speedup/series.c',
    'speedup/stencil.c',
    have_nvcc ? nvcc_object.process('speedup/cells.cu') : [],
    link_with: harness,
    dependencies: [cholesky_dep, cudart_dep],
    c_args: ['-Wconversion'] + (have_nvcc ? ['-DHAVE_KERNELS'] : []),
  )
  benchmark_programs += multi_gpu_targets[-1]
  peers += {'cholesky-lapack': ['factor/peers/lapack.c', blas_dep]}
  if cuda_math_dep.found()
    peers += {'cholesky-cusolver': ['factor/peers/cusolver.c', cuda_math_dep]}
  endif
endif

if get_option('cccl') != ''
  cccl = meson.project_source_root() / get_option('cccl') / 'include/cccl'
  assert(fs.exists(cccl / 'cuda/experimental/stf.cuh'), f'-Dcccl: @cccl@ has no CUDASTF')
  assert(have_nvcc, '-Dcccl: CUDASTF needs nvcc')
  # By -I, since nvcc's own CCCL would come before a system folder.
  stf_args = ['-I' + cccl, '-DNDEBUG', '-std=c++17', '--expt-relaxed-constexpr', '--extended-lambda']
  libcuda = cc.find_library('cuda', dirs: [toolkit / 'lib64/stubs', toolkit / 'lib/stubs'])
  peers += {
    'overhead-cudastf': [
      nvcc_object.process('tasks/peers/cudastf.cu', extra_args: stf_args),
      [cudart_dep, libcuda],
    ],
  }
  if 'cholesky-cusolver' in peers
    peers += {
      'cholesky-cudastf': [
        nvcc_object.process('factor/peers/cudastf.cu', extra_args: stf_args),
        [cuda_math_dep, libcuda],
      ],
    }
  endif
endif

benchmark_modules = []
foreach name, parts : peers
  benchmark_modules += shared_module(
    name,
    parts[0],
    name_prefix: '',
    include_directories: ['..', '../include'],
    dependencies: parts[1],
    c_args: '-Wconversion',
  )
  if name in ['broadcast-nccl', 'grid-cuda']
    multi_gpu_targets += benchmark_modules[-1]
  endif
endforeach
alias_target('multi-gpu', multi_gpu_targets)

# Each OpenMP runtime needs its own compiler, whichever builds the rest.
openmp_source = files('tasks/peers/openmp.c')
openmp_args = [
  ['-std=c11', '-O3', '-Wall', '-Wextra', '-Wconversion', '-fopenmp', '-fPIC', '-shared'],
  ['-I', meson.project_source_root(), '-I', meson.project_source_root() / 'include'],
]
probe = ['-fopenmp', '-shared', '-xc', '/dev/null', '-o', meson.current_build_dir() / '.probe']
foreach runtime, name : {'gcc': 'gcc', 'llvm': 'clang'}
  compiler = find_program(name, required: false)
  if compiler.found() and run_command(compiler, probe, check: false).returncode() == 0
    benchmark_modules += custom_target(
      input: openmp_source,
      output: f'overhead-@runtime@-openmp.so',
      depfile: f'overhead-@runtime@-openmp.d',
      command: [compiler, openmp_args, '-MD', '-MF', '@DEPFILE@', '@INPUT@', '-o', '@OUTPUT@'],
      build_by_default: true,
    )
  endif
endforeach
