# shellcheck shell=bash disable=SC2016,SC2034 # the wrappers and scripts/setup read these variables
# The shells that `zetrace env` writes for, and Environment Modules.

inputs=(scripts/setup-lib/fetch.sh)

build() {
    unpack_debian bookworm with-dependencies environment-modules fish tcsh tcl8.6 zsh
    wrap zsh bin/zsh
    wrap fish usr/bin/fish
    # fish finds its own start-up code here only if this exists, as it does in a test's own /etc.
    mkdir root/usr/etc
    ln -s /etc/fish root/usr/etc/fish
    wrap tcsh bin/tcsh
    wrap tclsh usr/bin/tclsh8.6 'TCL_LIBRARY="$root/usr/share/tcltk/tcl8.6"'
    echo '#!/bin/sh
exec "${0%/*}/tclsh" "${0%/*}/root/usr/lib/x86_64-linux-gnu/modulecmd.tcl" "$@"' >modulecmd
    chmod +x modulecmd
}
