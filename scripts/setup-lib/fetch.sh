# shellcheck shell=bash
# Fetches packages into the current folder, through the sources that this machine is set up for.

debian_keyring=/usr/share/keyrings/debian-archive-keyring.gpg

fail() {
    echo "setup: $*" >&2
    exit 1
}

# usage: require PROGRAM DEBIAN_PACKAGE
require() {
    command -v "$1" >/dev/null || fail "$1 is missing (Debian's package $2 has it)"
}

require_node() {
    node -e 'process.exit(parseInt(process.versions.node) < 26 ? 1 : 0)' 2>/dev/null ||
        fail "Node.js 26 or later is needed"
}

# Prints the first source in apt's configuration whose Release file says that it is Debian's own.
debian_mirror() {
    local uri release
    # shellcheck disable=SC2016 # apt expands these
    while read -r uri release; do
        if /usr/lib/apt/apt-helper -qq download-file "${uri}dists/$release/Release" apt/Release \
            >/dev/null 2>&1 && grep -qx 'Label: Debian' apt/Release; then
            echo "$uri"
            return
        fi
        rm -f apt/Release
    done < <(apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' \
        'Created-By: Packages' 'Component: main' | uniq)
    fail "apt's configuration names no Debian mirror that answers; this needs Debian and a network"
}

# Runs apt-get on a private state in which nothing is installed.
private_apt() {
    apt-get -qq -o "Dir::Etc::SourceList=$PWD/apt/sources.list" -o Dir::Etc::SourceParts=- \
        -o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::State::status=$PWD/apt/status" \
        -o "Dir::Cache=$PWD/apt/cache" -o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)" \
        -o APT::Update::Error-Mode=any -o APT::Default-Release= "$@"
}

# usage: unpack_debian SUITE alone|with-dependencies PACKAGE...
# Unpacks into root/ and lists what it took in versions.txt.
unpack_debian() {
    local suite=$1 extent=$2 archives=apt/cache/archives mirror archive
    shift 2
    require apt-get apt
    [ -f "$debian_keyring" ] || fail "$debian_keyring is missing (package debian-archive-keyring)"
    mkdir -p apt/lists/partial "$archives/partial" root
    : >apt/status
    mirror=$(debian_mirror)
    echo "deb [arch=amd64 signed-by=$debian_keyring] $mirror $suite main" >apt/sources.list
    private_apt update ||
        fail "cannot read Debian $suite from $mirror; is debian-archive-keyring up to date?"
    if [ "$extent" = alone ]; then
        private_apt download "$@" && mv ./*.deb "$archives"
    else
        private_apt --yes --download-only --no-install-recommends install "$@"
    fi || fail "cannot download $* from Debian $suite"
    for archive in "$archives"/*.deb; do
        dpkg-deb --extract "$archive" root
        basename "$archive" .deb
    done >>versions.txt
    rm -rf apt
}

# usage: wrap NAME PROGRAM [VARIABLE=VALUE...]
# Writes the script NAME, which runs root/PROGRAM with the unpacked libraries. Values can use $root and $lib.
wrap() {
    # The C library must be the one that goes with this machine's dynamic linker.
    rm -f root/lib/x86_64-linux-gnu/libc.so.6
    cat >"$1" <<END
#!/bin/sh
root=\${0%/*}/root
lib=\$root/usr/lib/x86_64-linux-gnu
export LD_LIBRARY_PATH="\${LD_LIBRARY_PATH:+\$LD_LIBRARY_PATH:}\$lib:\$root/lib/x86_64-linux-gnu" ${*:3}
exec "\$root/$2" "\$@"
END
    chmod +x "$1"
}

# usage: python_environment PIP_ARGUMENT...
# Makes the current folder a virtual environment. It is renamed later, so use `bin/python -m`.
python_environment() {
    require python3 python3
    python3 -m venv . || fail "python3 cannot make a virtual environment (package python3-venv)"
    bin/python -m pip install --quiet --disable-pip-version-check --no-cache-dir "$@"
}

# usage: install_conda FOLDER PACKAGE     Leaves its downloads in conda/.
install_conda() {
    if command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --root-prefix "$PWD/conda" --prefix "$PWD/$1" \
            --override-channels --channel conda-forge "$2"
    else
        # rattler, the conda project's own installer library, is on PyPI.
        [ -d conda ] || (mkdir conda && cd conda && python_environment 'py-rattler==0.30.*')
        RATTLER_CACHE_DIR=$PWD/conda/cache conda/bin/python \
            "$(dirname "${BASH_SOURCE[0]}")/install_conda.py" "$PWD/$1" "$2"
    fi
}

# usage: node_packages PACKAGE...     Installs them into node_modules/.
node_packages() {
    require_node
    require npm npm
    npm install --prefix "$PWD" --loglevel error --no-audit --no-fund --no-update-notifier "$@"
}
