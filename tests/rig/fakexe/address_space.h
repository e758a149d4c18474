// The GPU's one virtual address space. Its mappings are sorted and do not overlap.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Replaces what was in the range. With no `memory`, accesses succeed and mean nothing.
void gpu_map(uint64_t address, uint64_t bytes, char *memory);
void gpu_unmap(uint64_t address, uint64_t bytes);

bool gpu_is_mapped(uint64_t address);

// The host's pointer for a GPU address, good to the end of its page. A page fault aborts.
void *gpu_memory(uint64_t address);

// The host polls these locations, so each store releases the ones before it.
static inline void gpu_store32(uint64_t address, uint32_t value) {
    __atomic_store_n((uint32_t *)gpu_memory(address), value, __ATOMIC_RELEASE);
}

static inline void gpu_store64(uint64_t address, uint64_t value) {
    __atomic_store_n((uint64_t *)gpu_memory(address), value, __ATOMIC_RELEASE);
}

static inline uint32_t gpu_load32(uint64_t address) {
    return __atomic_load_n((uint32_t *)gpu_memory(address), __ATOMIC_ACQUIRE);
}

static inline uint64_t gpu_load64(uint64_t address) {
    return __atomic_load_n((uint64_t *)gpu_memory(address), __ATOMIC_ACQUIRE);
}
