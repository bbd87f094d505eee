# shellcheck shell=bash
# Installs what a build needs, configures it and compiles it. For the project's scripts to source.
# Everything here reports on stderr, so that stdout is left to the program that is run afterwards.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
deps=$root/.deps
newly_installed=false

library_packages=(gcc libc6-dev meson ninja-build pkg-config libhwloc-dev)
example_packages=("${library_packages[@]}" libopenblas-dev liblapacke-dev)
mpi_packages=(libopenmpi-dev openmpi-bin)
# shellcheck disable=SC2034
test_packages=("${example_packages[@]}" "${mpi_packages[@]}" g++ cmake libcriterion-dev
    libjansson-dev graphviz)

say() {
    echo "${0##*/}: $*" >&2
}

die() {
    say "$@"
    exit 1
}

have() {
    command -v "$1" >/dev/null
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        echo "$output" >&2
        return 1
    }
}

# Whether what a Debian package provides is here, however it was installed.
provided() {
    case $1 in
    gcc) have "${CC:-cc}" ;;
    libc6-dev) echo '#include <stdio.h>' | "${CC:-cc}" -E - ;;
    ninja-build) have ninja ;;
    python3-pip) python3 -m pip --version ;;
    python3-venv) python3 -c 'import ensurepip' ;;
    libhwloc-dev) pkg-config --exists hwloc ;;
    libopenblas-dev) pkg-config --exists openblas ;;
    liblapacke-dev) pkg-config --exists lapacke ;;
    libcriterion-dev) pkg-config --exists criterion ;;
    libopenmpi-dev) pkg-config --exists ompi-c || pkg-config --exists mpich ;;
    openmpi-bin) have mpirun ;;
    xz-utils) have xz ;;
    llvm-14) have llvm-symbolizer-14 ;;
    graphviz) have dot ;;
    abigail-tools) have abidiff ;;
    lib*) [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1") == installed ]] ;;
    *) have "$1" ;;
    esac &>/dev/null
}

# need PACKAGE...: installs those that are missing.
need() {
    local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    for package; do
        provided "$package" || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    have apt-get || die "install the equivalents of these Debian packages: ${missing[*]}"
    if ((EUID != 0)); then
        have sudo || die "as root, run: apt-get install ${missing[*]}"
        apt=(sudo "${apt[@]}")
    fi
    say "installing with apt-get: ${missing[*]}"
    # One unreachable source fails the update, though the install may not need that source.
    quietly "${apt[@]}" update || say "could not update every package list; trying anyway"
    quietly "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" ||
        die "could not install: ${missing[*]}"
    newly_installed=true
}

# Prints the folder of headers of the CUDA toolkit. Fails if there is none of 12.5 or later.
toolkit_headers() {
    local nvcc folder version
    for nvcc in "$(command -v nvcc)" /usr/local/cuda/bin/nvcc; do
        [[ -x $nvcc ]] || continue
        folder=$(dirname "$(dirname "$(realpath "$nvcc")")")/include
        version=$(awk '/^#define CUDA_VERSION / { print $3 }' "$folder/cuda.h" 2>/dev/null)
        if ((${version:-0} >= 12050)); then
            echo "$folder"
            return
        fi
    done
    return 1
}

# Prints the folder of headers of NVIDIA's Python package, which is fetched the first time.
packaged_headers() {
    local package=$deps/cuda-headers requirements=$root/tools/lib/cuda-headers.txt
    if ! cmp --silent "$requirements" "$package/installed.txt"; then
        need python3-pip
        say "fetching CUDA's headers (NVIDIA's packages, 2 MB) from PyPI into $package"
        rm -rf "$package"
        quietly python3 -m pip install --no-deps --only-binary :all: --target "$package" \
            --requirement "$requirements" || die "could not fetch CUDA's headers"
        cp "$requirements" "$package/installed.txt"
    fi
    echo "$package/nvidia/cu13/include"
}

# Prints the folder of Python.h, and installs that if it is missing.
python_headers() {
    local folder
    folder=$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')
    [[ -f $folder/Python.h ]] || need python3-dev
    echo "$folder"
}

# configure FOLDER [OPTION]...: runs `meson setup`, with the examples and benchmarks, unless nothing
# has changed since the last one.
configure() {
    local folder=$1 headers again=()
    shift
    if headers=$(toolkit_headers); then
        need g++ # for nvcc
    else
        headers=$(packaged_headers) || return
    fi
    local options=("-Ddriver_headers=$headers" -Dprograms=true "$@") record=$folder/setup-options
    if ! $newly_installed && [[ -f $record && $(<"$record") == "${options[*]}" ]]; then
        return
    fi

    say "configuring $folder"
    [[ -f $folder/meson-private/coredata.dat ]] && again=(--reconfigure)
    quietly meson setup "${again[@]}" "${options[@]}" "$folder" "$root" || return
    echo "${options[*]}" >"$record"
}

# compile FOLDER [TARGET]...
compile() {
    ninja -C "$@" >&2
}

# run_tests FOLDER [ARGUMENT]...: the arguments are those of `meson test`.
run_tests() {
    python3 "$root/tools/lib/run_tests.py" "$@"
}

# python_for PACKAGE ARGUMENT...: a python3 that has that package of tools/lib, and what it requires.
python_for() {
    make_venv "$deps/$1" "$root/tools/lib/$1/requirements.txt"
    PYTHONPATH=$root/tools/lib "$deps/$1/bin/python3" "${@:2}"
}

# make_venv FOLDER REQUIREMENTS, unless it has those already
make_venv() {
    local venv=$1 requirements=$2
    if ! cmp --silent "$requirements" "$venv/installed.txt"; then
        need python3-venv
        say "installing $(cut -d= -f1 "$requirements" | xargs) from PyPI into $venv"
        python3 -m venv --clear "$venv"
        quietly "$venv/bin/pip" install --requirement "$requirements" || die "could not install that"
        cp "$requirements" "$venv/installed.txt"
    fi
}
