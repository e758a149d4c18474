# shellcheck shell=bash
# glibc 2.28 as RHEL 8 has it, to link against and to run on, and a `cc` that builds for it.

build() {
    require gcc gcc
    install_conda prefix sysroot_linux-64=2.28
    mv prefix/x86_64-conda-linux-gnu/sysroot .
    # This machine's unwinder needs a newer glibc.
    install_conda unwinder libgcc
    cp -L unwinder/lib/libgcc_s.so.1 sysroot/lib64
    rm -rf conda prefix unwinder sysroot/usr/share
    # With --sysroot alone, Debian's gcc still finds this machine's start files and libraries first.
    cat >cc <<'END'
#!/bin/sh
root=${0%/*}/sysroot
exec gcc --sysroot="$root" -B"$root/usr/lib64" -L"$root/usr/lib64" -L"$root/lib64" "$@"
END
    chmod +x cc
}
