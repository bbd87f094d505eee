criterion_programs += {
  'matrix_market': executable(
    'matrix_market',
    'matrix_market.c',
    dependencies: [matrix_market_dep, criterion_dep],
  ),
}

shell = find_program('sh')
skip = ['-c', 'echo "built without $0"; exit 77']

if cholesky_dep.found()
  criterion_programs += {
    'tiled': executable('tiled', 'tiled.c', dependencies: [cholesky_dep, criterion_dep]),
  }
  test(
    'examples',
    find_program('programs.py'),
    args: ['--examples', fs.parent(cholesky_example.full_path())]
    + (cuda_math_dep.found() ? [] : ['--no-cuda-bodies']),
    depends: [cholesky_example, axpy_example, stream_example, grid_examples],
    protocol: 'tap',
    timeout: 300,
  )
else
  test('examples', shell, args: skip + ['OpenBLAS and LAPACKE'])
endif

if cholesky_dep.found() and berth_mpi_dep.found()
  test(
    'cholesky_mpi',
    find_program('cholesky_mpi.py'),
    args: ['--examples', fs.parent(cholesky_mpi_example.full_path())]
    + (cuda_math_dep.found() ? [] : ['--no-cuda-bodies']),
    depends: [cholesky_mpi_example, grid_examples],
    protocol: 'tap',
    timeout: 900,
  )
else
  test('cholesky_mpi', shell, args: skip + [cholesky_dep.found() ? 'MPI' : 'OpenBLAS and LAPACKE'])
endif

test(
  'grid_examples',
  find_program('grids.py'),
  args: ['--examples', fs.parent(grid_examples[0].full_path())]
  + (have_nvcc ? [] : ['--no-cuda-bodies']),
  depends: [grid_examples, halo_example],
  protocol: 'tap',
  timeout: 300,
)

test(
  'cg_example',
  find_program('cg.py'),
  args: ['--examples', fs.parent(cg_example.full_path())] + (have_nvcc ? [] : ['--no-cuda-bodies']),
  depends: [cg_example, grid_examples],
  protocol: 'tap',
  timeout: 300,
)

test(
  'pipeline_example',
  find_program('pipeline.py'),
  args: ['--examples', fs.parent(pipeline_example.full_path())]
  + (have_nvcc ? [] : ['--no-cuda-bodies']),
  depends: [pipeline_example, grid_examples],
  protocol: 'tap',
  timeout: 300,
)

if cuda_math_dep.found()
  criterion_programs += {
    'cuda_libraries': executable(
      'cuda_libraries',
      'cuda_libraries.c',
      nvcc_object.process('second_file.cu'),
      dependencies: [program_common_dep, cuda_math_dep, criterion_dep],
    ),
  }
  # A program that uses only cuBLAS links without the others, even with no optimiser to drop them.
  executable(
    'cublas_alone',
    meson.project_source_root() / 'examples/axpy.c',
    c_args: ['-DHAVE_CUBLAS', '-O0'],
    dependencies: [program_common_dep, cudart_dep, cc.find_library('cublas', dirs: toolkit_libs)],
  )
else
  test('cuda_libraries', shell, args: skip + ['cuBLAS, cuSOLVER and cuSPARSE'])
endif
