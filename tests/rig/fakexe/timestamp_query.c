#include "timestamp_query.h"

#include "address_space.h"
#include "buffers.h"
#include "engine.h"
#include "settings.h"

enum { MAX_PACKETS = 64 };

// What the driver tells the kernel about each event.
struct source {
    uint64_t address, packets, words_per_timestamp;
};

static struct source source_at(uint64_t address) {
    return (struct source){gpu_load64(address), gpu_load64(address + sizeof(uint64_t)),
                           gpu_load64(address + 2 * sizeof(uint64_t))};
}

// A kernel has no name here, so this one is known by what its first argument points to.
static bool are_sources(uint64_t address) {
    if (address % DEVICE_PAGE_BYTES || !gpu_is_mapped(address))
        return false;
    struct source first = source_at(address);
    return gpu_is_mapped(first.address) && first.packets >= 1 && first.packets <= MAX_PACKETS &&
           first.words_per_timestamp == (settings.model.is_xe2 ? 2 : 1);
}

// The earliest start or the latest end among an event's packets.
static uint64_t timestamp_of(struct source source, enum timestamp_slot slot) {
    uint64_t bytes = source.words_per_timestamp * sizeof(uint32_t), chosen = 0;
    for (uint64_t packet = 0; packet < source.packets; packet++) {
        uint64_t address = source.address + (packet * TIMESTAMP_SLOTS + slot) * bytes;
        uint64_t ticks = bytes == sizeof(uint64_t) ? gpu_load64(address) : gpu_load32(address);
        if (packet == 0 || (slot < CONTEXT_END ? ticks < chosen : ticks > chosen))
            chosen = ticks;
    }
    return chosen;
}

void run_if_timestamp_query(const uint32_t payload[PAYLOAD_WORDS], uint32_t groups) {
    // The order of ze_kernel_timestamp_result_t.
    static const enum timestamp_slot RESULT[] = {GLOBAL_START, GLOBAL_END, CONTEXT_START, CONTEXT_END};
    uint64_t sources = qword(&payload[PAYLOAD_FIRST_POINTER]), to = qword(&payload[PAYLOAD_SECOND_POINTER]);
    if (!gpu_is_mapped(to) || !are_sources(sources))
        return;
    // The third argument is a flag, unless the call has offsets.
    uint64_t offsets = payload[PAYLOAD_THIRD_ARGUMENT] > 1 ? qword(&payload[PAYLOAD_THIRD_ARGUMENT]) : 0;
    for (uint32_t event = 0; event < groups * payload[PAYLOAD_GROUP_SIZE]; event++) {
        struct source source = source_at(sources + event * sizeof source);
        uint64_t offset = offsets ? gpu_load64(offsets + event * sizeof offset)
                                  : event * TIMESTAMP_SLOTS * sizeof(uint64_t);
        for (unsigned field = 0; field < TIMESTAMP_SLOTS; field++)
            gpu_store64(to + offset + field * sizeof(uint64_t), timestamp_of(source, RESULT[field]));
    }
}
