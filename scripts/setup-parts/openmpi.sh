# shellcheck shell=bash disable=SC2016,SC2034 # the wrappers and scripts/setup read these variables
# Debian 12's Open MPI. The headers come alone, since their package depends on a Fortran compiler.

inputs=(scripts/setup-lib/fetch.sh)

build() {
    unpack_debian bookworm alone libopenmpi-dev
    unpack_debian bookworm with-dependencies openmpi-bin
    ln -s root/usr/lib/x86_64-linux-gnu lib
    ln -s lib/openmpi/include include
    ln -s lib/libmpi.so.40 libmpi.so
    wrap mpiexec usr/bin/orterun 'OPAL_PREFIX="$root/usr"' 'OPAL_SYSCONFDIR="$root/etc/openmpi"' \
        'OPAL_LIBDIR="$lib/openmpi/lib"' 'PMIX_INSTALL_PREFIX="$lib/pmix2"' 'HWLOC_PLUGINS_PATH=' \
        'OMPI_MCA_mca_base_component_path="$lib/openmpi/lib/openmpi3"' \
        'PMIX_MCA_mca_base_component_path="$lib/pmix2/lib/pmix"'
}
