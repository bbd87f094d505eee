#!/usr/bin/env bash
# Usage: complete.sh LIBRARY
# Fails if a function that the shared library exports heads no row of the tables here.
set -euo pipefail

exported=$(nm --dynamic --defined-only "$1" | awk '$2 == "T" { sub(/@.*/, "", $3); print $3 }')
row='REFUSED|INVALID|IS_NULL|NO_DEVICE|NO_MEMORY|UNSUPPORTED|BAD_SIZE|ANSWERS|IGNORED'
tried=$(cat "$(dirname "$0")"/*.c | grep -zoP "\b($row)\(\s*\Kberth_\w+" | tr '\0' '\n')

[[ $exported == *berth_version* ]]
missing=$(comm -23 <(sort -u <<<"$exported") <(sort -u <<<"$tried"))
if [[ $missing ]]; then
    echo "tests/api/ has no row for: ${missing//$'\n'/ }"
    exit 1
fi
