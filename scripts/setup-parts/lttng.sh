# shellcheck shell=bash disable=SC2016,SC2034 # the wrappers and scripts/setup read these variables
# Debian 12's LTTng and the reader of its traces, a baseline of scripts/bench. The headers come alone, since
# their packages depend on Python and a compiler's files.

inputs=(scripts/setup-lib/fetch.sh)

build() {
    unpack_debian bookworm alone liblttng-ust-dev liburcu-dev
    unpack_debian bookworm with-dependencies lttng-tools liblttng-ust1 babeltrace2
    ln -s root/usr/include/x86_64-linux-gnu include
    ln -s root/usr/lib/x86_64-linux-gnu lib
    wrap lttng usr/bin/lttng
    wrap lttng-sessiond usr/bin/lttng-sessiond
    wrap babeltrace2 usr/bin/babeltrace2 'LIBBABELTRACE2_PLUGIN_PROVIDER_DIR=' \
        'BABELTRACE_PLUGIN_PATH="$lib/babeltrace2/plugins"'
}
