# tools/fuzz builds these with clang. Here they are only kept compiling.
foreach name : ['machine_file', 'matrix_market', 'settings']
  static_library('fuzz-' + name, name + '.c', dependencies: berth_internal_dep)
endforeach
