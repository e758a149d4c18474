# shellcheck shell=bash
# Debian 12's loader, 1.8: the oldest that zetrace supports.

build() {
    unpack_debian bookworm alone libze1
    ln -s root/usr/lib/x86_64-linux-gnu lib
    ls lib/libze_loader.so.1 >/dev/null
}
