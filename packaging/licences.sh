#!/usr/bin/env bash
# licences.sh FOLDER FILE...: puts in FOLDER what the licences of those libraries ask for.
set -euo pipefail
folder=$1
shift
mkdir -p "$folder/texts"
printf 'file\tpackage\tsource\tversion\n' >"$folder/libraries.tsv"
for file in "$@"; do
    package=$("$(dirname "$0")/owner.sh" "$file")
    # shellcheck disable=SC2016
    dpkg-query -W -f "${file##*/}"'\t${Package}\t${source:Package}\t${source:Version}\n' "$package" \
        >>"$folder/libraries.tsv"
    notice=$folder/${package%:*}
    install -m 644 "/usr/share/doc/${package%:*}/copyright" "$notice"
    for text in /usr/share/common-licenses/*; do
        if grep -qE "$text([^-0-9A-Za-z.]|\.?$|\.[^0-9])" "$notice"; then
            install -m 644 "$text" "$folder/texts/"
        fi
    done
    sed -i 's|/usr/share/common-licenses/|texts/|g' "$notice"
done
# Not every notice points to these, and the third version is only a supplement to the GPL's.
install -m 644 -t "$folder/texts" /usr/share/common-licenses/{LGPL-2,LGPL-2.1,LGPL-3,GPL-3}

cat >"$folder/README" <<'END'
This package holds the libraries of libraries.tsv, as the distribution built them and unchanged.
Each one's notice is here under its package's name, and the licences that they refer to are in texts/.

Some are under the GNU Lesser General Public License. You may change those, use pirate with your
versions, and reverse-engineer pirate to debug your changes:

- A shared library is replaced by putting yours in its place.
- libiberty is linked into the program. To link another, build pirate from ../pirate-source.tar.gz.

Their complete source is in pirate-VERSION-library-sources.tar, which `./bootstrap package sources`
makes. Whoever passes this package on must offer that file from the same place. Each is also
`apt-get source SOURCE=VERSION`, with the last two columns of libraries.tsv.
END
if grep -q freetype "$folder/libraries.tsv"; then
    printf '\nThis software is based in part on the work of the FreeType Team (freetype.org).\n' \
        >>"$folder/README"
fi
