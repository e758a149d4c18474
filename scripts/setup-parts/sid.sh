# shellcheck shell=bash
# Debian sid's loader, Intel's driver and compiler, their headers and hwloc, with all that they
# depend on. Sid keeps only its newest versions, so none is pinned; versions.txt lists them.

build() {
    unpack_debian sid with-dependencies libze1 libze-dev libze-intel-gpu1 libze-intel-gpu-dev \
        libigc2 libigdfcl2 intel-ocloc linux-libc-dev hwloc-nox libhwloc-plugins
    ln -s root/usr/lib/x86_64-linux-gnu lib
    # Only these headers: sid's others must not shadow this machine's.
    mkdir -p include/linux
    ln -s ../../root/usr/include/linux/bits.h include/linux/
    ln -s ../root/usr/include/level_zero ../root/usr/include/drm include/
    ln -s root/usr/bin/lstopo-no-graphics lstopo
    ln -s "$(find root/usr/bin -name 'ocloc*' -type f | head -n 1)" ocloc
}
