# shellcheck shell=sh disable=SC2154
# Sourced by the scripts beside it, which set $root to the checkout.

# What an environment is built from. It is ready once it holds a copy of this.
recipe() {
    grep '^version = ' "$root/pyproject.toml"
    cat "$root/requirements/$1.txt"
}

is_ready() {
    [ -x "$root/.envs/$1/bin/python" ] && [ -f "$root/.envs/$1/installed.txt" ] &&
        [ "$(recipe "$1")" = "$(cat "$root/.envs/$1/installed.txt")" ]
}

# Runs in the checkout, so that the caller's folder has no say in which Python is chosen.
build() (
    cd "$root" || exit 2
    for candidate in python3 python3.14 python3.13 python3.12 python3.11 python; do
        if "$candidate" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            exec "$candidate" -I scripts/build_environment.py "$1" "$(recipe "$1")"
        fi
    done
    echo "harnessctl needs Python 3.11 or newer. Install it and put it on PATH." >&2
    exit 2
)

# Sets $python. A failed set-up exits 2 (130 if interrupted), so that it never looks like a verdict.
use_environment() {
    is_ready "$1" || build "$1" </dev/null >&2 || exit $(($? == 130 ? 130 : 2))
    # shellcheck disable=SC2034
    python=$root/.envs/$1/bin/python
}
