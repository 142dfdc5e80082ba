#!/usr/bin/env bash
# packages.sh FOLDER: tries the archive, and then the .deb, in a minimal Debian root with no compiler,
# as an unprivileged user, and the archive also on a newer C library. It must be run as root, on Debian.
set -euo pipefail
packages=$(realpath "$1")
roots=$(mktemp -d)
trap 'rm -rf --one-file-system "$roots"' EXIT
chmod 755 "$roots"

# make_root RELEASE
make_root() {
    root=$roots/$1
    # shellcheck disable=SC2016
    mmdebstrap --quiet --variant=apt --setup-hook='cp -r /etc/apt/apt.conf.d "$1/etc/apt/"' \
        "$1" "$root" \
        "$(apt-get indextargets --format '$(REPO_URI)' 'Created-By: Packages' 'Label: Debian' | head -n 1)"
    cp "$packages"/pirate_*.deb "$root/tmp/"
    tar -xzf "$packages"/pirate-*.tar.gz -C "$root/opt" --strip-components=1
}

# check_contents PREFIX
check_contents() {
    local licences=$1/share/doc/pirate/licences library text
    for library in "$1"/lib/pirate/*.so.* libiberty.a; do
        awk -F'\t' -v file="${library##*/}" '$1 == file && $3 != "glibc" && $4 {found = 1}
            END {exit !found}' "$licences/libraries.tsv" || {
            echo "$library is part of glibc, or has no notice"
            exit 1
        }
    done
    grep -ohE '\btexts/[A-Z][-.A-Za-z0-9]*[A-Za-z0-9]' -r "$licences" | sort -u | while read -r text; do
        ls "$licences/$text" >/dev/null
    done
    tar -tzf "$licences/../pirate-source.tar.gz" --wildcards '*/meson_options.txt' >/dev/null
}

# The mounts go with the namespace.
inside() {
    # shellcheck disable=SC2016
    unshare --mount sh -c 'for folder in proc sys dev; do mount --rbind "/$folder" "$0/$folder"; done
        exec chroot "$0" "$@"' "$root" "$@"
}

# try FOLDER
try() {
    # shellcheck disable=SC2016
    inside setpriv --reuid=65534 --regid=65534 --clear-groups env -i PATH="$1:/usr/bin" sh -ec '
        if command -v cc; then exit 1; fi
        cd "$(mktemp -d)"
        pirate --allow-sibling --runs=1 -- pirate-bench random -s 3M -t 4
        pirate report pirate.pb --json | grep -q "\"slowdown_high\": [0-9]"
        pirate plot pirate.pb -o page.html
        grep -q "<svg" page.html
        pirate export pirate.pb -o curves.db'
}

make_root testing
inside getconf GNU_LIBC_VERSION
try /opt/bin
# shellcheck source=/dev/null
make_root "$(. /etc/os-release && echo "$VERSION_CODENAME")"
check_contents "$root/opt"
try /opt/bin
inside sh -c 'apt-get update -qq && apt-get install -y -qq --no-install-recommends /tmp/pirate_*.deb' \
    >/dev/null
try /usr/bin
echo "Both packages work."
