#!/usr/bin/env bash
# run.sh BUILD WORK: cross-builds for aarch64, boots Debian's kernel under QEMU with an emulated PMU
# and no network, and checks what the guest sends back with the native build.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
native=$(realpath "$1")
mkdir -p "$2"
work=$(realpath "$2")
sysroot=$work/sysroot

quietly() {
    "$@" >"$work/log" 2>&1 || {
        cat "$work/log"
        exit 1
    }
}

# With a private apt state, so that the machine gains no architecture.
fetch_sysroot() {
    local apt=(-o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=true
        -o "Dir::State=$work/apt" -o "Dir::State::status=$work/apt/status" -o "Dir::Cache=$work/apt"
        -o "APT::Sandbox::User=$(id -un)")
    local package link
    echo "test-pmu: fetching Debian's arm64 kernel and libraries"
    mkdir -p "$work"/apt/{lists,archives}/partial "$sysroot"
    touch "$work/apt/status"
    quietly apt-get "${apt[@]}" update
    quietly apt-get "${apt[@]}" install -y --download-only --no-install-recommends \
        linux-image-arm64 busybox-static libc6-dev libhwloc-dev libpfm4-dev libprotobuf-c-dev \
        libjansson-dev libsqlite3-dev libglib2.0-dev libcsv-dev zlib1g-dev libcunit1-dev
    for package in "$work"/apt/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$package" |
            tar -x -C "$sysroot" --exclude='*/lib/modules/*/kernel' --exclude=./usr/share/doc
    done
    find "$sysroot" -type l -lname '/*' | while read -r link; do
        ln -sfn "$sysroot$(readlink "$link")" "$link"
    done
    rm -r "$work/apt"
    touch "$sysroot/fetched"
}

cross_build() {
    cat >"$work/cross.ini" <<END
[binaries]
c = ['aarch64-linux-gnu-gcc', '--sysroot=$sysroot']
ar = 'aarch64-linux-gnu-ar'
strip = 'aarch64-linux-gnu-strip'
pkgconfig = 'pkg-config'
[properties]
sys_root = '$sysroot'
pkg_config_libdir = ['$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig', '$sysroot/usr/share/pkgconfig']
[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
END
    [ -f "$work/cross/build.ninja" ] ||
        quietly meson setup "$work/cross" "$here/../.." --cross-file "$work/cross.ini" \
            -Dcairo=disabled -Delfutils=disabled -Dwerror=true
    quietly ninja -C "$work/cross" pirate/pirate target/pirate-bench tests/pmu-counters \
        tests/test-helper tests/test-interruptions
}

# Copies a program or library into the guest, with the libraries that it needs.
carry() {
    local library
    cp -L "$1" "$2/"
    for library in $(aarch64-linux-gnu-readelf -d "$1" | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p'); do
        [ -e "$work/guest/lib/$library" ] ||
            carry "$(find "$sysroot" -path "*/aarch64-linux-gnu/$library" -print -quit)" "$work/guest/lib"
    done
}

make_guest() {
    local program
    rm -rf "$work/guest"
    mkdir -p "$work"/guest/{bin,lib,proc,sys,dev,tmp,etc}
    for program in "$work"/cross/{pirate/pirate,target/pirate-bench,tests/{pmu-counters,test-helper,test-interruptions}} \
        "$(find "$sysroot" -type f -path '*/bin/busybox' -print -quit)"; do
        carry "$program" "$work/guest/bin"
    done
    install -m 755 "$here/guest.sh" "$work/guest/init"
    chmod -R a+rX "$work/guest"
    (cd "$work/guest" && find . | cpio --quiet -o -H newc -R 0:0) >"$work/initrd"
}

boot() {
    echo "test-pmu: booting with $1 CPU(s)"
    timeout 1500 qemu-system-aarch64 -M virt -cpu cortex-a57 -smp "$1" -m 1024 -icount shift=0 \
        -nic none -display none -monitor none -serial stdio -no-reboot \
        -kernel "$(find "$sysroot/boot" -name 'vmlinuz-*' -print -quit)" -initrd "$work/initrd" \
        -append "console=ttyAMA0 quiet panic=-1" </dev/null >"$work/console-$1.txt"
}

[ -f "$sysroot/fetched" ] || fetch_sysroot
cross_build
make_guest
boot 1
boot 4
PIRATE_BUILD=$native PIRATE_CONSOLES=$work PYTHONPATH=$here/../cli python3 -B "$here/results.py" -v
