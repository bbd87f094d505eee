# Finds what only examples, benchmarks and tests use: nvcc, the CUDA libraries and BLAS.

use_toolkit = get_option('cuda').require(nvcc.found(), error_message: 'nvcc was not found')
if use_toolkit.allowed()
  release = run_command(nvcc, '--version', check: true).stdout().split('release ')[1].split(',')[0]
  use_toolkit = use_toolkit.require(
    release.version_compare('>=12.5'),
    error_message: f'nvcc is of CUDA @release@, not 12.5 or later',
  )
endif
if use_toolkit.allowed()
  # Each nvcc refuses host compilers that are newer than itself.
  trial_output = meson.project_build_root() / 'nvcc-trial.ii'
  trial = run_command(nvcc, '--preprocess', '--x=cu', '/dev/null', '-o', trial_output, check: false)
  if trial.returncode() != 0
    warning('nvcc does not work, so programs will have no kernels:\n' + trial.stderr())
  endif
  use_toolkit = use_toolkit.require(trial.returncode() == 0, error_message: 'nvcc does not work')
endif
toolkit_libs = [toolkit / 'lib64', toolkit / 'lib']
cudart = cc.find_library('cudart', dirs: toolkit_libs, required: use_toolkit)
have_nvcc = cudart.found()

nvcc_args = [
  '-O3',
  '--generate-code=arch=compute_90,code=[sm_90,compute_90]',
  '--generate-code=arch=compute_75,code=compute_75',
  '--compiler-options=-fPIC,-Wall,-Wextra',
  '-I' + meson.project_source_root(),
  '-I' + meson.project_source_root() / 'include',
]
if get_option('werror')
  nvcc_args += '--Werror=all-warnings'
endif

cudart_dep = dependency('', required: false)
cuda_math_dep = dependency('', required: false)
if have_nvcc
  nvcc_object = generator(
    nvcc,
    arguments: nvcc_args
    + ['@EXTRA_ARGS@', '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
    output: '@PLAINNAME@.o',
    depfile: '@PLAINNAME@.d',
  )
  cudart_dep = declare_dependency(
    compile_args: '-isystem' + toolkit / 'include',
    dependencies: [cudart, cc.find_library('stdc++')],
  )

  math_libs = []
  have_math_libs = true
  foreach name : ['cublas', 'cusolver', 'cusparse']
    math_libs += cc.find_library(name, dirs: toolkit_libs, required: false)
    have_math_libs = have_math_libs and math_libs[-1].found()
  endforeach
  if have_math_libs
    cuda_math_dep = declare_dependency(dependencies: [cudart_dep, math_libs])
  endif
endif

openblas = dependency('openblas', include_type: 'system', required: false)
lapacke = dependency('lapacke', include_type: 'system', required: false)
blas_dep = dependency('', required: false)
if openblas.found() and lapacke.found()
  blas_dep = declare_dependency(dependencies: [openblas, lapacke])
endif

summary(
  {
    'nvcc': have_nvcc,
    'cuBLAS, cuSOLVER, cuSPARSE': cuda_math_dep.found(),
    'OpenBLAS, LAPACKE': blas_dep.found(),
  },
  bool_yn: true,
)
