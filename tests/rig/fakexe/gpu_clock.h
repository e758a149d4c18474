// The GPU's clock: an exact function of the host's CLOCK_MONOTONIC_RAW, with no drift.
#pragma once

#include <stdint.h>

enum { GPU_CLOCK_HZ = 19200000 };

void gpu_clock_start(void);
uint64_t host_now_ns(void);
uint64_t gpu_ticks_at(uint64_t host_ns);
uint64_t gpu_ticks_now(void);
