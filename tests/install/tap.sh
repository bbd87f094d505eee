# shellcheck shell=bash
# Cases that print TAP, and a folder for their files.

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cases=0
failures=0

# expect NAME COMMAND...: one case, which fails at the first step of the command that does.
expect() {
    local name=$1 output
    shift
    output=$(
        exec 2>&1
        set -e
        "$@"
    )
    # shellcheck disable=SC2181 # within a condition, `set -e` would have no effect
    if (($? == 0)); then
        echo "ok $((++cases)) - $name"
    else
        echo "not ok $((++cases)) - $name"
        echo "# ${output//$'\n'/$'\n'# }"
        ((++failures))
    fi
}

skip() {
    echo "ok $((++cases)) - $1 # SKIP $2"
}

# expect_with PROGRAM NAME COMMAND...: skipped where the program is not installed.
expect_with() {
    if command -v "$1" >/dev/null; then
        expect "${@:2}"
    else
        skip "$2" "$1 is not installed"
    fi
}

finish() {
    echo "1..$cases"
    ((failures == 0))
}

same() {
    diff <(echo "$1") <(echo "$2")
}

# dynamic_entries KIND FILE
dynamic_entries() {
    objdump --private-headers "$2" | awk -v kind="$1" '$1 == kind { print $2 }'
}

# is_linked shared|static PROGRAM
is_linked() {
    local linkage=static
    [[ $(dynamic_entries NEEDED "$2") != *libberth* ]] || linkage=shared
    same "$linkage" "$1"
}

# Prints the first block of C in the README.
readme_program() {
    awk '/^```c$/ { inside = 1; next } inside && /^```/ { exit } inside' "$here/../../README.md"
}
