#include "gpu_clock.h"

#include "settings.h"

#include <time.h>

enum { NS_PER_SECOND = 1000000000 };

// The rate in lowest terms, so that the product below does not overflow.
enum { PERIOD_TICKS = 12, PERIOD_NS = 625 };
_Static_assert(NS_PER_SECOND / PERIOD_NS * PERIOD_TICKS == GPU_CLOCK_HZ, "the period gives the rate");

static uint64_t start_ns;

void gpu_clock_start(void) {
    start_ns = host_now_ns();
}

uint64_t host_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

uint64_t gpu_ticks_at(uint64_t host_ns) {
    return settings.first_tick + (host_ns - start_ns) * PERIOD_TICKS / PERIOD_NS;
}

uint64_t gpu_ticks_now(void) {
    return gpu_ticks_at(host_now_ns());
}
