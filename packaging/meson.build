install_subdir('../include/berth', install_dir: get_option('includedir'))
import('pkgconfig').generate(
  shared,
  description: 'Task graphs with automatic data placement, on GPUs and CPUs',
  libraries_private: [hwloc, libc_parts],
)
