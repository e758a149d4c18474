# shellcheck shell=bash disable=SC2034 # scripts/setup reads this variable
# Debian 12's MPICH. The headers come alone, since their package depends on three compilers.

inputs=(scripts/setup-lib/fetch.sh)

build() {
    unpack_debian bookworm alone libmpich-dev
    unpack_debian bookworm with-dependencies mpich
    ln -s root/usr/include/x86_64-linux-gnu/mpich include
    ln -s root/usr/lib/x86_64-linux-gnu lib
    ln -s lib/libmpich.so.12 libmpi.so
    wrap mpiexec usr/bin/mpiexec.hydra
}
