# shellcheck shell=bash
# Fetches what the benchmarks compare Berth with. To be sourced after setup.sh.

# shellcheck disable=SC2034
peer_packages=(libstarpu-dev clang libomp-dev)

# Prints the prefix of conda-forge's cccl package, which holds CUDASTF and is fetched the first
# time. Prints nothing, and says why, where it cannot be used.
cccl_prefix() {
    local prefix=${deps:?}/cccl client
    if ! toolkit_headers >/dev/null; then
        say "leaving out CUDASTF: it needs the CUDA toolkit"
        return
    fi
    if [[ ! -f $prefix/include/cccl/cuda/experimental/stf.cuh ]]; then
        if ! client=$(type -P micromamba || type -P mamba || type -P conda); then
            say "leaving out CUDASTF: fetching it needs micromamba, mamba or conda"
            return
        fi
        say "fetching cccl 3.2.0 from conda-forge into $prefix"
        rm -rf "$prefix"
        quietly "$client" create --yes --prefix "$prefix" --override-channels \
            --channel conda-forge --no-deps cccl=3.2.0 || die "could not fetch cccl"
    fi
    echo "$prefix"
}
