# shellcheck shell=bash disable=SC2154 # `check` sets the variables
# What the installed binaries offer, and what they need.

berth_info=$(find "$prefix" -name berth-info)

# exports_the_api core|mpi NM_ARGUMENT...
exports_the_api() {
    local declared files=(--exclude=mpi.h)
    [[ $1 == core ]] || files=(--include=mpi.h)
    declared=$(grep -rho "${files[@]}" '^BERTH_API [^(]*' "$headers" |
        grep -o 'berth_[a-z0-9_]*$' | sort)
    same "$(nm --defined-only --extern-only "${@:2}" | awk 'NF == 3 { print $3 }' | sort)" "$declared"
}

needs_only_hwloc_and_libc() {
    local needed
    needed=$(dynamic_entries NEEDED "$1")
    grep -q '^libhwloc\.' <<<"$needed"
    same "$(grep -vE '^(lib(hwloc|c|m|dl|pthread)\.so|ld-linux)' <<<"$needed")" ""
}

is_versioned() {
    local soname
    soname=$(dynamic_entries SONAME "$libdir/libberth.so")
    same "$(realpath "$libdir/$soname")" "$(realpath "$libdir")/libberth.so.$version"
    [[ $soname == libberth.so.[0-9]* ]]
}

berth_info_runs() {
    BERTH_DRIVER=none "$berth_info" --json | grep -F '"driver": "none"'
}

expect "the shared library exports just the API" exports_the_api core --dynamic "$libdir/libberth.so"
expect "the static library exports just the API" exports_the_api core "$libdir/libberth.a"
expect "the shared library needs only hwloc and libc" \
    needs_only_hwloc_and_libc "$libdir/libberth.so"
expect "the shared library is versioned" is_versioned
expect "berth-info needs only hwloc and libc" needs_only_hwloc_and_libc "$berth_info"
expect "berth-info runs" berth_info_runs
