# shellcheck shell=bash disable=SC2034 # the scripts that source this read the variable
# Names the cache folder. tests/src/cache.rs follows the same rule.

cache=$(realpath -m "${ZETRACE_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/zetrace-tests}")
