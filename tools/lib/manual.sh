# shellcheck shell=bash
# Runs the Python that writes and checks the manual. To be sourced after setup.sh.

# manual_python ARGUMENT...: a python3 that has the package `manual` and what that needs.
manual_python() {
    local venv=${deps:?}/manual requirements=${root:?}/tools/lib/manual/requirements.txt
    if ! cmp --silent "$requirements" "$venv/installed.txt"; then
        need python3-venv
        say "installing libclang and markdown-it-py from PyPI into $venv"
        python3 -m venv --clear "$venv"
        quietly "$venv/bin/pip" install --requirement "$requirements" || die "could not install them"
        cp "$requirements" "$venv/installed.txt"
    fi
    PYTHONPATH=$root/tools/lib "$venv/bin/python3" "$@"
}
