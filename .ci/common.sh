# shellcheck shell=bash
# What the stages share. Their build folders are under build-ci/.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source tools/lib/setup.sh
source tools/lib/peers.sh

# Git lists the files to check, and a check of no files would pass.
need git
git rev-parse

# project_files PATTERN...: committed or not, less those that git ignores.
project_files() {
    git ls-files --cached --others --exclude-standard -- "$@"
}

# configure_sanitized address|thread: configures build-ci/address or build-ci/thread.
configure_sanitized() {
    local -A sanitizers=([address]="address,undefined" [thread]=thread)
    need "${test_packages[@]}"
    configure "build-ci/$1" "-Db_sanitize=${sanitizers[$1]}" -Doptimization=1 -Dcuda=disabled \
        -Dtests=enabled
}
