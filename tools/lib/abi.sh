# shellcheck shell=bash disable=SC2154 # setup.sh sets the variables
# What tools/record-abi and .ci/abi share.

# Builds the shared libraries in build/, which is configured as tools/test does.
build_libraries() {
    need "${test_packages[@]}" abigail-tools
    configure "$root/build" -Dtests=enabled
    meson compile -C "$root/build" berth:shared_library berth-mpi:shared_library >&2
}

abi_python() {
    PYTHONPATH=$root/tools/lib python3 "$@"
}
