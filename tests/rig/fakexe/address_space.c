#include "address_space.h"

#include "buffers.h"
#include "failure.h"
#include "settings.h"

#include <inttypes.h>
#include <string.h>

struct mapping {
    uint64_t start, end;
    char *memory;
};

static struct mapping *mappings;
static size_t mapping_count;

// The index of the first mapping that ends above `address`.
static size_t search(uint64_t address) {
    size_t low = 0, high = mapping_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (mappings[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void insert(struct mapping mapping) {
    size_t index = search(mapping.start);
    mappings = resize_array(mappings, mapping_count + 1, sizeof mapping);
    memmove(&mappings[index + 1], &mappings[index], (mapping_count++ - index) * sizeof mapping);
    mappings[index] = mapping;
}

void gpu_unmap(uint64_t address, uint64_t bytes) {
    uint64_t end = address + bytes;
    for (size_t index; (index = search(address)) < mapping_count && mappings[index].start < end;) {
        struct mapping old = mappings[index];
        memmove(&mappings[index], &mappings[index + 1], (--mapping_count - index) * sizeof old);
        if (old.start < address)
            insert((struct mapping){old.start, address, old.memory});
        if (old.end > end)
            insert((struct mapping){end, old.end, old.memory ? old.memory + (end - old.start) : NULL});
    }
}

void gpu_map(uint64_t address, uint64_t bytes, char *memory) {
    gpu_unmap(address, bytes);
    insert((struct mapping){address, address + bytes, memory});
}

// Commands carry addresses sign-extended.
static uint64_t significant(uint64_t address) {
    return address & ((UINT64_C(1) << settings.model.address_bits) - 1);
}

static const struct mapping *mapping_at(uint64_t address) {
    size_t index = search(address);
    return index < mapping_count && mappings[index].start <= address ? &mappings[index] : NULL;
}

bool gpu_is_mapped(uint64_t address) {
    return mapping_at(significant(address));
}

void *gpu_memory(uint64_t address) {
    static uint64_t unbacked_page[HOST_PAGE_BYTES / sizeof(uint64_t)];
    address = significant(address);
    const struct mapping *mapping = mapping_at(address);
    if (!mapping)
        fatal("GPU page fault at %#" PRIx64, address);
    return mapping->memory ? (void *)(mapping->memory + (address - mapping->start)) : unbacked_page;
}
