matrix_market = static_library(
  'matrix-market',
  'matrix_market/assemble.c',
  'matrix_market/lines.c',
  'matrix_market/matrix_market.c',
  dependencies: program_common_dep,
  c_args: '-Wconversion',
)
matrix_market_dep = declare_dependency(link_with: matrix_market, dependencies: program_common_dep)

axpy_example = executable(
  'axpy',
  'axpy.c',
  dependencies: [program_common_dep, cuda_math_dep],
  c_args: ['-Wconversion'] + (cuda_math_dep.found() ? ['-DHAVE_CUBLAS'] : []),
)

cholesky_dep = dependency('', required: false)
if blas_dep.found()
  tiled_deps = [matrix_market_dep, blas_dep, cuda_math_dep]
  tiled = static_library(
    'tiled',
    'tiled/algorithm.c',
    'tiled/bodies_cpu.c',
    cuda_math_dep.found() ? 'tiled/bodies_cuda.c' : 'tiled/bodies_no_cuda.c',
    'tiled/check.c',
    'tiled/factor.c',
    'tiled/h100.c',
    'tiled/matrix.c',
    'tiled/program.c',
    'tiled/team.c',
    dependencies: tiled_deps,
    c_args: '-Wconversion',
  )
  cholesky_dep = declare_dependency(link_with: tiled, dependencies: tiled_deps)
  cholesky_example = executable(
    'cholesky',
    'cholesky.c',
    dependencies: cholesky_dep,
    c_args: '-Wconversion',
  )
  if berth_mpi_dep.found()
    cholesky_mpi_example = executable(
      'cholesky-mpi',
      'cholesky-mpi.c',
      'world/world.c',
      dependencies: [cholesky_dep, berth_mpi_dep],
      c_args: '-Wconversion',
    )
  endif
endif

histogram = static_library(
  'histogram',
  'histogram/file.c',
  'histogram/histogram.c',
  have_nvcc ? nvcc_object.process('histogram/kernel.cu') : [],
  dependencies: program_common_dep,
  c_args: ['-Wconversion'] + (have_nvcc ? ['-DHAVE_KERNELS'] : []),
)
histogram_dep = declare_dependency(
  link_with: histogram,
  dependencies: [program_common_dep, cudart_dep],
)
stream_example = executable('stream', 'stream.c', dependencies: histogram_dep, c_args: '-Wconversion')

grid_examples = []
foreach name, folder : {'heat': 'plate', 'inference': 'layer'}
  grid_examples += executable(
    name,
    name + '.c',
    folder / folder + '.c',
    have_nvcc ? nvcc_object.process(folder / folder + '.cu') : [],
    dependencies: [program_common_dep, cudart_dep],
    c_args: ['-Wconversion'] + (have_nvcc ? ['-DHAVE_KERNELS'] : []),
  )
endforeach

halo_example = executable(
  'halo',
  'halo.c',
  'plate/plate.c',
  'slabs/slabs.c',
  have_nvcc ? nvcc_object.process('plate/plate.cu', 'slabs/slabs.cu') : [],
  dependencies: [program_common_dep, cudart_dep],
  c_args: ['-Wconversion'] + (have_nvcc ? ['-DHAVE_KERNELS'] : []),
)

krylov = static_library(
  'krylov',
  'krylov/csr.c',
  'krylov/problem.c',
  'krylov/solver.c',
  'krylov/stages.c',
  have_nvcc ? nvcc_object.process('krylov/stages.cu') : [],
  dependencies: matrix_market_dep,
  c_args: ['-Wconversion'] + (have_nvcc ? ['-DHAVE_KERNELS'] : []),
)
krylov_dep = declare_dependency(link_with: krylov, dependencies: [matrix_market_dep, cudart_dep])
cg_example = executable('cg', 'cg.c', dependencies: krylov_dep, c_args: '-Wconversion')

pipeline_example = executable(
  'pipeline',
  'pipeline.c',
  'mlp/lesson.c',
  'mlp/mlp.c',
  have_nvcc ? nvcc_object.process('mlp/mlp.cu') : [],
  dependencies: [program_common_dep, cudart_dep],
  c_args: ['-Wconversion'] + (have_nvcc ? ['-DHAVE_KERNELS'] : []),
)
