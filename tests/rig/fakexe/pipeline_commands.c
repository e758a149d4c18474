// The compute pipeline's commands. A kernel takes its set time, is logged and signals its end.
// Of the state that other commands set up, only the place of kernels' arguments means anything here.
#include "address_space.h"
#include "buffers.h"
#include "engine.h"
#include "gpu_clock.h"
#include "settings.h"
#include "timestamp_query.h"

#include <inttypes.h>

// The upper half of a header.
enum pipeline_opcode {
    STATE_BASE_ADDRESS = 0x6101,
    VF_STATISTICS = 0x680b,
    PIPELINE_SELECT = 0x6904,
    COMPUTE_WALKER = 0x7208,
    PIPE_CONTROL = 0x7a00,
    WALKER_VARIANT_MASK = 0x0003,
};

enum walker_layout {
    WALKER_INDIRECT_BIT = 10,
    WALKER_ARGUMENT_BYTES_WORD = 2,
    WALKER_ARGUMENT_OFFSET_WORD = 3,
    WALKER_FLAGS_WORD = 4,
    WALKER_INLINE_BIT = 25,
    // The first arguments can be the last words of the command itself.
    WALKER_INLINE_WORDS = 8,
    WALKER_GROUP_SIZE_WORD = 6,
    WALKER_GROUP_COUNT_WORD = 7,
    WALKER_POST_SYNC_WORD = 26,
    XE2_WALKER_POST_SYNC_WORD = 27,
};

enum post_sync_layout { POST_SYNC_ADDRESS_WORD = 1, POST_SYNC_DATA_WORD = 3 };

static enum pipeline_opcode opcode(uint32_t header) {
    return bits(header, 16, 31);
}

uint32_t pipeline_command_words(uint32_t header) {
    bool has_length = opcode(header) != PIPELINE_SELECT && opcode(header) != VF_STATISTICS;
    return has_length ? usual_command_words(header) : 1;
}

static void pipe_control(const uint32_t *command) {
    enum { FLAGS = 1, ADDRESS = 2, DATA = 4 };
    enum post_sync post_sync = bits(command[FLAGS], 14, 15);
    if (post_sync != POST_SYNC_NONE)
        gpu_store64(aligned_address(&command[ADDRESS], sizeof(uint32_t)),
                    post_sync == POST_SYNC_TIMESTAMP ? gpu_ticks_now() : qword(&command[DATA]));
}

static void store_timestamp(uint64_t packet, enum timestamp_slot slot, uint64_t host_ns) {
    if (settings.model.is_xe2)
        gpu_store64(packet + slot * sizeof(uint64_t), gpu_ticks_at(host_ns));
    else
        gpu_store32(packet + slot * sizeof(uint32_t), gpu_ticks_at(host_ns));
}

static void store_timestamps(const struct engine *engine, uint64_t packet) {
    store_timestamp(packet, CONTEXT_START, engine->kernel_start_ns);
    store_timestamp(packet, GLOBAL_START, engine->kernel_start_ns);
    store_timestamp(packet, GLOBAL_END, engine->kernel_end_ns);
    // Last, because the driver polls this one.
    store_timestamp(packet, CONTEXT_END, engine->kernel_end_ns);
}

static void log_kernel(const struct engine *engine, const uint32_t *groups, uint32_t group_size_word,
                       enum post_sync post_sync) {
    fprintf(settings.kernel_log,
            "queue=%u groups=%u,%u,%u local=%u,%u,%u start=%" PRIu64 " end=%" PRIu64 " start_ns=%" PRIu64
            " postsync=%u\n",
            engine->queue_id, groups[0], groups[1], groups[2], bits(group_size_word, 0, 9) + 1,
            bits(group_size_word, 10, 19) + 1, bits(group_size_word, 20, 29) + 1,
            gpu_ticks_at(engine->kernel_start_ns), gpu_ticks_at(engine->kernel_end_ns),
            engine->kernel_start_ns, post_sync);
    fflush(settings.kernel_log);
}

static void do_work(const struct engine *engine, const uint32_t *command, uint32_t groups) {
    uint32_t payload[PAYLOAD_WORDS];
    uint32_t inline_words = bit(command[WALKER_FLAGS_WORD], WALKER_INLINE_BIT) ? WALKER_INLINE_WORDS : 0;
    uint32_t other_words = bits(command[WALKER_ARGUMENT_BYTES_WORD], 0, 16) / sizeof *payload;
    uint64_t others = engine->general_state_base + command[WALKER_ARGUMENT_OFFSET_WORD];
    if (inline_words + other_words < PAYLOAD_WORDS || !gpu_is_mapped(others))
        return;
    const uint32_t *inlined = command + usual_command_words(command[0]) - inline_words;
    for (uint32_t word = 0; word < PAYLOAD_WORDS; word++)
        payload[word] = word < inline_words ? inlined[word]
                                            : gpu_load32(others + (word - inline_words) * sizeof *payload);
    run_if_timestamp_query(payload, groups);
}

static enum step compute_walker(struct engine *engine, const uint32_t *command) {
    const uint32_t *groups = bit(command[0], WALKER_INDIRECT_BIT)
                                 ? engine_register(engine, DISPATCH_DIMENSIONS)
                                 : &command[WALKER_GROUP_COUNT_WORD];
    if (!engine->kernel_end_ns) {
        engine->kernel_start_ns = host_now_ns();
        engine->kernel_end_ns = engine->kernel_start_ns + settings.kernel_ns + settings.group_ns * groups[0];
        do_work(engine, command, groups[0]);
    }
    if (host_now_ns() < engine->kernel_end_ns)
        return STEP_WAITING;

    const uint32_t *fields =
        &command[settings.model.is_xe2 ? XE2_WALKER_POST_SYNC_WORD : WALKER_POST_SYNC_WORD];
    enum post_sync post_sync = bits(fields[0], 0, 1);
    uint64_t address = qword(&fields[POST_SYNC_ADDRESS_WORD]);
    // Logged first: a kernel whose end the program has seen is in the log.
    if (settings.kernel_log)
        log_kernel(engine, groups, command[WALKER_GROUP_SIZE_WORD], post_sync);
    if (post_sync == POST_SYNC_DATA)
        gpu_store64(address, qword(&fields[POST_SYNC_DATA_WORD]));
    else if (post_sync == POST_SYNC_TIMESTAMP)
        store_timestamps(engine, address);
    engine->kernel_end_ns = 0;
    return STEP_DONE;
}

enum step run_pipeline_command(struct engine *engine, const uint32_t *command) {
    if ((opcode(command[0]) & ~WALKER_VARIANT_MASK) == COMPUTE_WALKER)
        return compute_walker(engine, command);
    if (opcode(command[0]) == PIPE_CONTROL)
        pipe_control(command);
    // The lowest bit of an address says that it is to be changed.
    if (opcode(command[0]) == STATE_BASE_ADDRESS && bit(command[1], 0))
        engine->general_state_base = aligned_address(&command[1], HOST_PAGE_BYTES);
    return STEP_DONE;
}
