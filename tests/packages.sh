#!/usr/bin/env bash
# packages.sh FOLDER: tries the archive, and then the .deb, in a minimal Debian root with no compiler,
# as an unprivileged user. It must be run as root, on Debian.
set -euo pipefail
packages=$(realpath "$1")
root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"
# shellcheck source=/dev/null disable=SC2016
mmdebstrap --quiet --variant=apt --setup-hook='cp -r /etc/apt/apt.conf.d "$1/etc/apt/"' \
    "$(. /etc/os-release && echo "$VERSION_CODENAME")" "$root" \
    "$(apt-get indextargets --format '$(REPO_URI)' 'Created-By: Packages' 'Label: Debian' | head -n 1)"
cp "$packages"/pirate_*.deb "$root/tmp/"
tar -xzf "$packages"/pirate-*.tar.gz -C "$root/opt" --strip-components=1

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
        pirate --allow-sibling -- pirate-bench random -s 3M -t 4
        pirate report pirate.pb --json | grep -q "\"slowdown_high\": [0-9]"
        pirate plot pirate.pb -o page.html
        grep -q "<svg" page.html
        pirate export pirate.pb -o curves.db'
}

try /opt/bin
inside sh -c 'apt-get update -qq && apt-get install -y -qq --no-install-recommends /tmp/pirate_*.deb' \
    >/dev/null
try /usr/bin
echo "Both packages work."
