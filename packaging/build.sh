#!/usr/bin/env bash
# build.sh OUT: makes a .deb, and an archive that runs from anywhere, in the folder OUT.
set -euo pipefail
source=$(realpath "$(dirname "$0")/..")
mkdir -p "$1"
out=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
umask 022

# The old kind of search path also serves the libraries' own libraries. It finds nothing in a .deb.
# shellcheck disable=SC2016
{
    meson setup build "$source" --prefix=/usr --libdir=lib --buildtype=release --strip \
        -Dtests=disabled -Dcairo=enabled -Delfutils=enabled -Dlibiberty=enabled \
        -Dc_link_args='-Wl,--disable-new-dtags,-rpath,$ORIGIN/../lib/pirate'
    meson install -C build --destdir "$work/debian/pirate"
} >log 2>&1 || {
    cat log
    exit 1
}
root=debian/pirate
version=$("$root/usr/bin/pirate" --version | cut -d' ' -f2)
install -D -m 644 "$source/COPYING" "$root/usr/share/doc/pirate/copyright"
install -D -m 644 -t "$root/usr/share/doc/pirate" "$source/README.md"
install -D -m 644 -t "$root/usr/share/doc/pirate/docs" "$source"/docs/*.md "$source"/docs/*.svg
# With its own source, a user can link it with another libiberty.
tar --owner=0 --group=0 --exclude=__pycache__ --transform="s|^|pirate-$version/|" -C "$source" \
    -czf "$root/usr/share/doc/pirate/pirate-source.tar.gz" COPYING README.md bootstrap meson.build \
    meson_options.txt analysis base docs packaging pirate proto target tests
libiberty=$(cc -print-file-name=libiberty.a)

# describe FILE FORMAT: of the package that it is from.
describe() {
    dpkg-query -W -f "$2" "$("$source/packaging/owner.sh" "$1")"
}

make_archive() {
    local name library carried=()
    name=pirate-$version-linux-$(uname -m)
    cp -a "$root/usr" "$name"
    # shellcheck disable=SC2016
    sed -i 's|^prefix=.*|prefix=${pcfiledir}/../..|' "$name/share/pkgconfig/pirate.pc"
    for library in $(ldd "$name/bin/pirate" | awk '$2 == "=>" {print $3}'); do
        # It must match the system's loader.
        # shellcheck disable=SC2016
        [ "$(describe "$library" '${source:Package}')" = glibc ] || carried+=("$library")
    done
    install -m 644 -t "$name/lib/pirate" "${carried[@]}"
    "$source/packaging/licences.sh" "$name/share/doc/pirate/licences" "$libiberty" "${carried[@]}"
    tar --owner=0 --group=0 -czf "$out/$name.tar.gz" "$name"
    echo "$out/$name.tar.gz"
}

make_deb() {
    local architecture depends built_using
    "$source/packaging/licences.sh" "$root/usr/share/doc/pirate/licences" "$libiberty"
    # shellcheck disable=SC2016
    built_using=$(describe "$libiberty" '${source:Package} (= ${source:Version})')
    architecture=$(dpkg --print-architecture)
    printf 'Source: pirate\n\nPackage: pirate\nArchitecture: any\n' >debian/control
    mkdir "$root/DEBIAN"
    depends=$(dpkg-shlibdeps -O "$root"/usr/bin/* 2>log) || {
        cat log
        exit 1
    }
    mkdir -p "$root/usr/share/zsh/vendor-completions"
    mv "$root"/usr/share/zsh/site-functions/* "$root/usr/share/zsh/vendor-completions"
    rmdir "$root/usr/share/zsh/site-functions"
    gzip -9n "$root"/usr/share/man/man1/*
    cat >"$root/DEBIAN/control" <<END
Package: pirate
Version: $version
Architecture: $architecture
Maintainer: The pirate project
Section: devel
Priority: optional
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: ${depends#shlibs:Depends=}
Built-Using: $built_using
Recommends: fonts-dejavu-core
Description: measure how much shared cache a program needs
 Pinned threads take a changing amount of the last-level cache while a program
 runs on another CPU. It needs neither root nor hardware counters.
END
    dpkg-deb --root-owner-group --build "$root" "$out/pirate_${version}_$architecture.deb" >/dev/null
    echo "$out/pirate_${version}_$architecture.deb"
}

make_archive
make_deb
