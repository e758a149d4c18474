# shellcheck shell=bash disable=SC2034,SC2154 # scripts/setup reads and sets these variables
# The stand-in for the kernel's GPU driver, the files that go with it, and the runner.

needs=(sid)
inputs=(tests/rig)

build() {
    require gcc gcc
    gcc -std=gnu17 -O2 -g -flto -Wall -Wextra -Werror -D_GNU_SOURCE -U_FORTIFY_SOURCE \
        -fno-strict-aliasing -fvisibility=hidden -shared -fPIC -isystem "$cache/sid/include" \
        "$repository"/tests/rig/fakexe/*.c -o libfakexe.so -ldl -pthread
    "$repository/tests/rig/make-device-files" fs
    cp "$repository/tests/rig/run" "$repository/tests/rig/compile-kernels" .
    mkdir compiler-cache
}
