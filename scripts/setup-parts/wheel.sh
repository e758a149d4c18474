# shellcheck shell=bash
# The Python Packaging Authority's tool that packs a wheel.

build() {
    python_environment wheel==0.48.0
}
