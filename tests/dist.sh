#!/usr/bin/env bash
# Builds, installs and runs what has been committed, away from the checkout: as a release archive,
# and as a clone without the optional libraries.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

quietly() {
    "$@" >log 2>&1 || {
        cat log
        exit 1
    }
}

# try SOURCE PREFIX [MESON OPTION...]
try() {
    quietly meson setup "$2-build" "$1" --prefix "$work/$2" -Dtests=disabled "${@:3}"
    quietly meson install -C "$2-build"
    rm -rf "$1" "$2-build"
    PIRATE_PREFIX=$work/$2 python3 -B "$checkout/tests/cli/installed.py" -v
}

quietly git clone "file://$checkout" clone
quietly meson setup dist-build clone
quietly meson dist -C dist-build --no-tests
tar -xf dist-build/meson-dist/pirate-*.tar.xz
try pirate-*/ full
try clone bare -Dcairo=disabled -Delfutils=disabled -Dlibiberty=disabled
