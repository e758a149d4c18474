// fakexe stands in for Linux's `xe` kernel driver with one GPU, as a preloaded library, so that
// Intel's unmodified user-mode driver runs with no GPU. It interprets command buffers (stores,
// semaphores, timestamps, blitter copies). Kernels are not executed: they only take time.
//
// This module reads its settings, once, when the program first opens the GPU:
//   FAKEXE_DEVICE=name  bmg (default; 64-bit timestamps), dg2 or pvc (32-bit kernel timestamps)
//   FAKEXE_KERNEL_NS=n  the time that each kernel takes (default 10000)
//   FAKEXE_GROUP_NS=n   more time for each group in x (default 0), to tell launches apart
//   FAKEXE_TICK0=n      the GPU clock's value at the start (default 1000000), to force a wrap
//   FAKEXE_LOG=file     gets a line for each kernel that ran
//   FAKEXE_DEBUG=1|2    prints unknown requests and commands, or also every command
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct gpu_model {
    const char *name;
    uint16_t pci_id;
    uint8_t revision;
    unsigned address_bits;
    unsigned timestamp_bits;
    // Zero where the hardware does not report its graphics version.
    uint16_t ip_major, ip_minor;
    // Xe2 has a longer COMPUTE_WALKER, which writes 64-bit timestamps.
    bool is_xe2;
};

struct settings {
    struct gpu_model model;
    uint64_t kernel_ns, group_ns, first_tick, debug_level;
    FILE *kernel_log;
};

extern struct settings settings;

void settings_read(void);
