#!/usr/bin/env bash
# sources.sh OUT: adds the source of every library that the archive in the folder OUT carries.
set -euo pipefail
archive=$(realpath "$1"/pirate-*-linux-*.tar.gz)
name=$(basename "${archive%-linux-*}")-library-sources
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{lists/partial,none,"$name"}

# With a private apt state, since few machines list sources.
# shellcheck disable=SC2016
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Created-By: Packages' |
    sort -u >"$work/sources.list"
apt=(-qq -o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/none"
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)")
mapfile -t wanted < <(tar -xzOf "$archive" --wildcards '*/libraries.tsv' |
    awk -F'\t' 'NR > 1 {print $3 "=" $4}' | sort -u)
apt-get "${apt[@]}" update
(cd "$work/$name" && apt-get "${apt[@]}" source --download-only --only-source "${wanted[@]}") >&2 || {
    echo "sources.sh: upgrade any library whose version is no longer served, and build again" >&2
    exit 1
}
tar --owner=0 --group=0 -cf "${archive%/*}/$name.tar" -C "$work" "$name"
echo "${archive%/*}/$name.tar"
