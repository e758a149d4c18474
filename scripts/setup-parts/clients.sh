# shellcheck shell=bash disable=SC2034,SC2154 # scripts/setup reads and sets these variables
# Real clients of Level Zero: dpnp with the SYCL runtime, and pyzes. About 3 GB.

inputs=(tests/clients/requirements.txt)

build() {
    python_environment --requirement "$repository/${inputs[0]}"
}
