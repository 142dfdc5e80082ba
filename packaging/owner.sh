#!/usr/bin/env bash
# owner.sh FILE: the package of that very file. Another architecture's may have the same name.
set -euo pipefail
path=$(realpath "$1")
# Where /lib leads to /usr/lib, dpkg knows some files by their old place.
{ dpkg-query -S "$path" 2>/dev/null || dpkg-query -S "${path#/usr}"; } | sed -n '$s/: \/.*//p'
