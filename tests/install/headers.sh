# shellcheck shell=bash disable=SC2154 # `check` sets the variables
# Each installed header is enough by itself, in each language. mpi.sh tries mpi.h.

# compiles_alone HEADER C_COMPILER CXX_COMPILER [FLAG]...
compiles_alone() {
    local source="#include <berth/$1>" standard
    local flags=("${cflags[@]}" "${warnings[@]}" -Wconversion -fsyntax-only "${@:4}")
    "$2" -std=c11 -x c "${flags[@]}" -MD -MF "$work/used" - <<<"$source"
    for standard in c++11 c++20; do
        "$3" -std=$standard -x c++ "${flags[@]}" - <<<"$source"
    done
}

stands_alone() {
    compiles_alone "$1" "$cc" "$cxx"
    same "$(grep -E '/(cuda[a-z_]*|driver_types|hwloc|mpi)\.h' "$work/used")" ""
}

# Clang objects to things that GCC lets pass, such as a C++ type returned with C linkage.
headers_suit_clang() {
    local path
    for path in "$headers"/*.h; do
        [[ $path != */mpi.h ]] || continue
        if [[ ${path##*/} != cuda_* || $cuda_headers ]]; then
            compiles_alone "${path##*/}" clang clang++ ${cuda_headers:+-isystem "$cuda_headers"}
        fi
    done
}

for path in "$headers"/*.h; do
    header=${path##*/}
    [[ $header != mpi.h ]] || continue
    if [[ $header != cuda_* ]]; then
        expect "$header compiles alone, without CUDA" stands_alone "$header"
    elif [[ $cuda_headers ]]; then
        expect "$header compiles alone" \
            compiles_alone "$header" "$cc" "$cxx" -isystem "$cuda_headers"
    else
        skip "$header compiles alone" "built without the CUDA libraries"
    fi
done
expect_with clang++ "each header compiles alone with Clang" headers_suit_clang
