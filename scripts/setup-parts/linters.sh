# shellcheck shell=bash
# The linters that Debian 12 lacks or has too old, pinned so that their verdicts do not move.

build() {
    python_environment ruff==0.17.8 mypy==2.5.0
    node_packages eslint@10.17.0 @eslint/js@10.0.1 globals@17.16.0
}
