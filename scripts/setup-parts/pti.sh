# shellcheck shell=bash
# Intel's Profiling Tools Interfaces, a baseline of scripts/bench. Of the SYCL runtime that it asks for, it
# loads only libxptifw.

build() {
    python_environment --no-deps intel-pti==1.3.0 intel-cmplr-lib-rt==2026.2.1
}
