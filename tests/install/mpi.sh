# shellcheck shell=bash disable=SC2154 # `check` sets the variables
# libberth-mpi is installed whole or not at all, and a user's MPI program builds on it and runs.

# on_two_ranks shared|static
on_two_ranks() {
    is_linked "$1" "$work/program"
    same "$(BERTH_DRIVER=none timeout 120 "$here/../mpi/launch" 2 "$work/program")" 101
}

# mpi_by_pkg_config shared|static
mpi_by_pkg_config() {
    local flags
    if [[ $1 == shared ]]; then
        read -ra flags < <(pkg-config --cflags --libs berth-mpi)
        export LD_LIBRARY_PATH=$libdir${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    else
        read -ra flags < <(pkg-config --static --cflags --libs berth-mpi |
            sed -E 's/-l(berth(-mpi)?)\>/-l:lib\1.a/g')
    fi
    mpicc -std=c11 "${warnings[@]}" "$here/on_ranks.c" "${flags[@]}" -o "$work/program"
    on_two_ranks "$1"
}

# mpi_by_cmake C|CXX shared|static
mpi_by_cmake() {
    by_cmake "$1" "$2" "$here/on_ranks.c" -Dwith_mpi=ON
    on_two_ranks "$2"
}

mpi_header_stands_alone() {
    compiles_alone mpi.h mpicc mpicxx -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX
}

has_no_part_of_mpi() {
    same "$(find "$prefix" -name '*mpi*' -not -type d)" ""
}

if [[ -e $libdir/libberth-mpi.so ]]; then
    expect "shared libberth-mpi exports just its API" \
        exports_the_api mpi --dynamic "$libdir/libberth-mpi.so"
    expect "static libberth-mpi exports just its API" exports_the_api mpi "$libdir/libberth-mpi.a"
    expect_with mpicxx "mpi.h compiles alone" mpi_header_stands_alone
    for linkage in shared static; do
        expect_with mpicc "an MPI program runs through pkg-config, $linkage" \
            mpi_by_pkg_config $linkage
    done
    expect_with cmake "an MPI program runs as C++ through CMake, shared" mpi_by_cmake CXX shared
    expect_with cmake "an MPI program runs as C through CMake, static" mpi_by_cmake C static
else
    expect "no part of libberth-mpi is installed" has_no_part_of_mpi
    expect_with cmake "CMake refuses the component mpi" refuses "COMPONENTS mpi" "built without MPI"
    skip "an MPI program runs" "built without MPI"
fi
