# Finds cuda.h, which is all that the library takes from CUDA.

toolkit = '/usr/local/cuda'
if not get_option('python')
  nvcc = find_program('nvcc', toolkit / 'bin/nvcc', required: false)
  if nvcc.found()
    nvcc_path = run_command('realpath', nvcc.full_path(), check: true).stdout().strip()
    toolkit = fs.parent(fs.parent(nvcc_path))
  endif
endif

if get_option('driver_headers') != ''
  header_dirs = [meson.global_source_root() / get_option('driver_headers')]
else
  # The Python that pip builds for, or else the one that runs Meson.
  building_python = import('python').find_installation(required: false)
  packaged_dirs = []
  if building_python.found()
    listing = run_command(building_python, files('packaged.py'), check: true).stdout().strip()
    packaged_dirs = listing == '' ? [] : listing.split('\n')
  endif
  # A wheel is built alike on every machine. Programs with kernels must match their toolkit.
  if get_option('python')
    header_dirs = packaged_dirs + [toolkit / 'include']
  else
    header_dirs = [toolkit / 'include'] + packaged_dirs
  endif
endif

cuda_header_dir = ''
foreach folder : header_dirs
  cuda_headers = declare_dependency(compile_args: '-isystem' + folder)
  if fs.exists(folder / 'cuda.h') and cc.compiles(
    '#include <cuda.h>\n_Static_assert(CUDA_VERSION >= 12050, "");',
    dependencies: cuda_headers,
    name: f'@folder@/cuda.h is of CUDA 12.5 or later',
  )
    cuda_header_dir = folder
    break
  endif
endforeach
if cuda_header_dir == ''
  error(
    'There is no cuda.h of CUDA 12.5 or later in ' + ' or '.join(header_dirs) + '.',
    'Name its folder with -Ddriver_headers. Without that option, the CUDA toolkit serves, and so',
    'does the package nvidia-cuda-runtime from PyPI, installed for the Python that runs Meson.',
  )
endif
