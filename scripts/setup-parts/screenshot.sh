# shellcheck shell=bash disable=SC2034 # scripts/setup reads this variable
# What tests/perfetto/screenshot needs to drive a browser. No test uses it.

needs=(perfetto)

build() {
    node_packages playwright-core@1
}
