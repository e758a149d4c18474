# shellcheck shell=bash
# conda-forge's loaders, each in a folder named for its version. They come without their
# dependencies, so that they run on this machine's own C and C++ libraries.

build() {
    for version in 1.9.9 1.21.2 1.29.0 1.33.1; do
        micromamba create --quiet --yes --no-deps --root-prefix "$PWD/mamba" --prefix "$PWD/$version" \
            --override-channels --channel conda-forge "level-zero=$version"
        if ldd "$version/lib/libze_loader.so.1" 2>&1 | grep 'not found'; then
            fail "loader $version does not load on this machine's libraries"
        fi
    done
    rm -rf mamba
}
