# shellcheck shell=bash
# Names the cache folder. tests/src/cache.rs follows the same rule.

cache=$(realpath -m "${ZETRACE_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/zetrace-tests}")
export ZETRACE_TEST_CACHE=$cache
