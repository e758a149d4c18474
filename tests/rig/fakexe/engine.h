// One queue's command streamer: its state, and the interpreters of the commands that it reads.
// A command is a run of 32-bit words, with the layouts and names of Intel's hardware manuals.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Offsets in an engine's own page of registers.
enum engine_register {
    GLOBAL_TIMESTAMP_LOW = 0x358,
    GLOBAL_TIMESTAMP_HIGH = 0x35c,
    CONTEXT_TIMESTAMP_LOW = 0x3a8,
    CONTEXT_TIMESTAMP_HIGH = 0x3ac,
    PREDICATE_RESULT_2 = 0x3bc,
    DISPATCH_DIMENSIONS = 0x500,
    GENERAL_REGISTERS = 0x600,
    REGISTER_PAGE_BYTES = 0x1000,
};

enum { MAX_BATCH_DEPTH = 8 };

struct engine {
    uint32_t queue_id;
    // The GPU address of the current command.
    uint64_t position;
    uint64_t return_addresses[MAX_BATCH_DEPTH];
    unsigned batch_depth;
    // Whether predicated commands are skipped.
    bool predicated_off;
    // Host times of the running kernel. The end is zero when none runs.
    uint64_t kernel_start_ns, kernel_end_ns;
    // What the offsets of kernels' arguments count from.
    uint64_t general_state_base;
    uint32_t registers[REGISTER_PAGE_BYTES / sizeof(uint32_t)];
};

enum step {
    STEP_DONE,
    // The command must be tried again later.
    STEP_WAITING,
    // The command has set the position itself.
    STEP_JUMPED,
    STEP_JOB_ENDED,
    STEP_UNKNOWN,
};

// What a command writes when it has finished.
enum post_sync { POST_SYNC_NONE = 0, POST_SYNC_DATA = 1, POST_SYNC_TIMESTAMP = 3 };

// A packet of an event's timestamps.
enum timestamp_slot { CONTEXT_START, GLOBAL_START, CONTEXT_END, GLOBAL_END, TIMESTAMP_SLOTS };

// Runs the command at the engine's position and moves on.
enum step engine_step(struct engine *engine);

// Each of these runs one family of commands, or gives a command's length in words.
enum step run_mi_command(struct engine *engine, const uint32_t *command);
enum step run_blitter_command(const uint32_t *command);
enum step run_pipeline_command(struct engine *engine, const uint32_t *command);
void run_alu_program(struct engine *engine, const uint32_t *instructions, uint32_t count);
uint32_t mi_command_words(uint32_t header);
uint32_t pipeline_command_words(uint32_t header);

// Bits `first` to `last` of a word, both included.
static inline uint32_t bits(uint32_t word, unsigned first, unsigned last) {
    return word >> first & UINT32_MAX >> (31 - last + first);
}

static inline bool bit(uint32_t word, unsigned index) {
    return bits(word, index, index);
}

// A header's length field leaves out two words. It has eight bits in most commands.
enum { LENGTH_BIAS = 2 };

static inline uint32_t usual_command_words(uint32_t header) {
    return bits(header, 0, 7) + LENGTH_BIAS;
}

static inline uint64_t qword(const uint32_t *words) {
    return words[0] | (uint64_t)words[1] << 32;
}

// An address field, without the flags in its lowest bits.
static inline uint64_t aligned_address(const uint32_t *words, uint64_t alignment) {
    return qword(words) & ~(alignment - 1);
}

static inline uint32_t *engine_register(struct engine *engine, uint32_t offset) {
    return &engine->registers[offset % REGISTER_PAGE_BYTES / sizeof(uint32_t)];
}
