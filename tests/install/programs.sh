# shellcheck shell=bash disable=SC2154 # `check` sets the variables
# A user's programs build against the installation, through pkg-config and CMake, and run.

readme_program >"$work/readme.c"

# by_pkg_config c|c++ shared|static SOURCE: builds $work/program.
by_pkg_config() {
    local compiler=("$cc" -std=c11) libs
    [[ $1 == c ]] || compiler=("$cxx" -std=c++20)
    if [[ $2 == shared ]]; then
        read -ra libs < <(pkg-config --libs berth)
        export LD_LIBRARY_PATH=$libdir${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    else
        read -ra libs < <(pkg-config --static --libs berth | sed 's/-lberth/-l:libberth.a/')
    fi
    "${compiler[@]}" "${warnings[@]}" "${cflags[@]}" -x "$1" "$3" "${libs[@]}" -o "$work/program"
    is_linked "$2" "$work/program"
}

# by_cmake C|CXX shared|static SOURCE [OPTION]...: builds $work/program.
by_cmake() {
    rm -rf "$work/cmake"
    cmake -G Ninja -S "$here/cmake_user" -B "$work/cmake" "-DCMAKE_PREFIX_PATH=$prefix" \
        "-Dlanguage=$1" "-Dlinkage=$2" "-Dsource=$3" "-DCMAKE_$1_FLAGS=${warnings[*]}" \
        "-DCMAKE_RUNTIME_OUTPUT_DIRECTORY=$work" "${@:4}"
    grep "^berth_DIR:PATH=$prefix/" "$work/cmake/CMakeCache.txt"
    cmake --build "$work/cmake"
    is_linked "$2" "$work/program"
}

# Each of these takes BUILDER LANGUAGE LINKAGE.

macros_work() {
    "$@" "$here/program.c"
    same "$(BERTH_DRIVER=none "$work/program")" "$version $version 16 32 48"
}

readme_works() {
    "$@" "$work/readme.c"
    "$work/program"
    BERTH_DRIVER=sim "$work/program"
}

# Where there is a driver, it is shown no GPU.
reports_no_device() {
    "$@" "$here/no_device.c"
    CUDA_VISIBLE_DEVICES='' "$work/program" >"$work/report"
    grep '^no device: .' "$work/report"
}

# finds REQUEST: whether find_package(berth REQUEST) succeeds. What it says is left in $work/report.
finds() {
    rm -rf "$work/cmake"
    cmake -G Ninja -S "$here/cmake_request" -B "$work/cmake" "-Dberth_DIR=$libdir/cmake/berth" \
        "-Drequest=${1// /;}" 2>&1 | tee "$work/report"
}

# refuses REQUEST REASON
refuses() {
    finds "$1" && return 1
    tr -s '\n ' ' ' <"$work/report" | grep -F "$2"
}

cmake_matches_versions() {
    local major minor patch request
    IFS=. read -r major minor patch <<<"$version"
    for request in "" "$major.$minor" "$version EXACT" "0.0...$version" "0.0...<$((major + 1))"; do
        finds "$request"
    done
    for request in 0.0 "$major.$minor.$((patch + 1))" "$major.$((minor + 1))" "0.0...<$version"; do
        refuses "$request" "version: $version"
    done
}

cmake_knows_components() {
    finds "OPTIONAL_COMPONENTS fortran"
    refuses "COMPONENTS fortran" 'no component "fortran"'
}

for linkage in shared static; do
    for language in c c++; do
        expect "the macros work in $language, $linkage" macros_work by_pkg_config $language $linkage
    done
    expect "the README's program runs as C through pkg-config, $linkage" \
        readme_works by_pkg_config c $linkage
    expect_with cmake "the README's program runs as C++ through CMake, $linkage" \
        readme_works by_cmake CXX $linkage
done
expect "with no driver, C++ through pkg-config is told of no device" \
    reports_no_device by_pkg_config c++ shared
expect_with cmake "with no driver, C through CMake is told of no device" \
    reports_no_device by_cmake C shared
expect_with cmake "CMake accepts just the compatible versions" cmake_matches_versions
expect_with cmake "CMake refuses a required component that Berth lacks" cmake_knows_components
