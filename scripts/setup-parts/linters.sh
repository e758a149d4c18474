# shellcheck shell=bash
# The linters that Debian 12 lacks or has too old, pinned so that their verdicts do not move.

build() {
    python_environment ruff==0.14.0 mypy==1.18.2
    node_packages eslint@9.37.0 @eslint/js@9.37.0 globals@16.4.0
}
