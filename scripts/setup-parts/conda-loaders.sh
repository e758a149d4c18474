# shellcheck shell=bash
# conda-forge's loaders, each in a folder named for its version. Each has conda-forge's C++
# runtime beside it, because the newest loader needs a newer one than Debian 12's.

build() {
    for version in 1.9.9 1.21.2 1.29.0 1.33.1; do
        install_conda "$version" "level-zero=$version"
        if ldd "$version/lib/libze_loader.so.1" 2>&1 | grep 'not found'; then
            fail "loader $version does not load on this machine's libraries"
        fi
    done
    rm -rf conda
}
