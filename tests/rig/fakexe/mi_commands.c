// The memory interface's commands: jumps, semaphores, and moves between registers and memory.
#include "address_space.h"
#include "engine.h"
#include "failure.h"
#include "gpu_clock.h"

enum mi_opcode {
    MI_NOOP = 0x00,
    MI_SET_PREDICATE = 0x01,
    MI_USER_INTERRUPT = 0x02,
    MI_ARB_CHECK = 0x05,
    MI_ARB_ON_OFF = 0x08,
    MI_MEM_FENCE = 0x09,
    MI_BATCH_BUFFER_END = 0x0a,
    MI_FIRST_WITH_LENGTH = 0x10,
    MI_MATH = 0x1a,
    MI_SEMAPHORE_WAIT = 0x1c,
    MI_STORE_DATA_IMM = 0x20,
    MI_LOAD_REGISTER_IMM = 0x22,
    MI_STORE_REGISTER_MEM = 0x24,
    MI_FLUSH_DW = 0x26,
    MI_LOAD_REGISTER_MEM = 0x29,
    MI_LOAD_REGISTER_REG = 0x2a,
    MI_ATOMIC = 0x2f,
    MI_BATCH_BUFFER_START = 0x31,
};

static enum mi_opcode opcode(uint32_t header) {
    return bits(header, 23, 28);
}

uint32_t mi_command_words(uint32_t header) {
    switch (opcode(header)) {
    case MI_STORE_DATA_IMM:
        return bits(header, 0, 9) + LENGTH_BIAS;
    case MI_FLUSH_DW:
        return bits(header, 0, 5) + LENGTH_BIAS;
    default:
        return opcode(header) < MI_FIRST_WITH_LENGTH ? 1 : usual_command_words(header);
    }
}

static uint64_t word_address(const uint32_t *words) {
    return aligned_address(words, sizeof(uint32_t));
}

static uint32_t read_register(struct engine *engine, uint32_t offset) {
    switch (offset % REGISTER_PAGE_BYTES) {
    case GLOBAL_TIMESTAMP_LOW:
    case CONTEXT_TIMESTAMP_LOW:
        return gpu_ticks_now();
    case GLOBAL_TIMESTAMP_HIGH:
    case CONTEXT_TIMESTAMP_HIGH:
        return gpu_ticks_now() >> 32;
    default:
        return *engine_register(engine, offset);
    }
}

static void set_predicate(struct engine *engine, uint32_t header) {
    enum { SKIP_IF_RESULT_2_CLEAR = 1, SKIP_IF_RESULT_2_SET = 2 };
    bool result = bit(*engine_register(engine, PREDICATE_RESULT_2), 0);
    engine->predicated_off = bits(header, 0, 3) == (result ? SKIP_IF_RESULT_2_SET : SKIP_IF_RESULT_2_CLEAR);
}

static enum step start_batch(struct engine *engine, const uint32_t *command) {
    enum { PREDICATED_BIT = 15, INDIRECT_BIT = 18, SECOND_LEVEL_BIT = 22, COMMAND_WORDS = 3 };
    if (bit(command[0], PREDICATED_BIT) && engine->predicated_off)
        return STEP_DONE;
    if (bit(command[0], SECOND_LEVEL_BIT)) {
        if (engine->batch_depth == MAX_BATCH_DEPTH)
            fatal("batch buffers are nested more than %d deep", MAX_BATCH_DEPTH);
        engine->return_addresses[engine->batch_depth++] = engine->position + COMMAND_WORDS * sizeof *command;
    }
    engine->position = bit(command[0], INDIRECT_BIT) ? qword(engine_register(engine, GENERAL_REGISTERS))
                                                     : word_address(&command[1]);
    return STEP_JUMPED;
}

static enum step end_batch(struct engine *engine) {
    if (!engine->batch_depth)
        return STEP_JOB_ENDED;
    engine->position = engine->return_addresses[--engine->batch_depth];
    return STEP_JUMPED;
}

static bool semaphore_is_open(struct engine *engine, const uint32_t *command) {
    enum { POLL_REGISTER_BIT = 16, INDIRECT_DATA_BIT = 17 };
    enum { GREATER, GREATER_OR_EQUAL, LESS, LESS_OR_EQUAL, EQUAL, NOT_EQUAL, COMPARISON_CODES = 8 };
    uint32_t value = bit(command[0], POLL_REGISTER_BIT) ? read_register(engine, command[2])
                                                        : gpu_load32(word_address(&command[2]));
    uint32_t data =
        bit(command[0], INDIRECT_DATA_BIT) ? *engine_register(engine, GENERAL_REGISTERS) : command[1];
    bool holds[COMPARISON_CODES] = {
        [GREATER] = value > data, [GREATER_OR_EQUAL] = value >= data,
        [LESS] = value < data,    [LESS_OR_EQUAL] = value <= data,
        [EQUAL] = value == data,  [NOT_EQUAL] = value != data,
    };
    return holds[bits(command[0], 12, 14)];
}

static void store(uint64_t address, uint64_t value, bool is_qword) {
    if (is_qword)
        gpu_store64(address, value);
    else
        gpu_store32(address, value);
}

static void store_data(const uint32_t *command) {
    enum { QWORD_BIT = 21 };
    bool is_qword = bit(command[0], QWORD_BIT);
    store(word_address(&command[1]), is_qword ? qword(&command[3]) : command[3], is_qword);
}

static void flush(const uint32_t *command) {
    enum post_sync post_sync = bits(command[0], 14, 15);
    if (post_sync != POST_SYNC_NONE)
        gpu_store64(aligned_address(&command[1], sizeof(uint64_t)),
                    post_sync == POST_SYNC_TIMESTAMP ? gpu_ticks_now() : qword(&command[3]));
}

static enum step atomic(const uint32_t *command) {
    enum { QWORD_BIT = 13, INLINE_DATA_BIT = 18 };
    enum { MOVE = 4, INCREMENT = 5, DECREMENT = 6, ADD = 7 };
    bool is_qword = bit(command[0], QWORD_BIT);
    uint64_t address = word_address(&command[1]);
    uint64_t value = is_qword ? gpu_load64(address) : gpu_load32(address);
    // The words of the first operand alternate with those of the second.
    uint64_t operand = bit(command[0], INLINE_DATA_BIT) ? command[3] | (uint64_t)command[5] << 32 : 0;
    uint64_t results[] = {
        [MOVE] = operand, [INCREMENT] = value + 1, [DECREMENT] = value - 1, [ADD] = value + operand};
    uint32_t operation = bits(command[0], 8, 12);
    if (operation < MOVE || operation > ADD)
        return STEP_UNKNOWN;
    store(address, results[operation], is_qword);
    return STEP_DONE;
}

enum step run_mi_command(struct engine *engine, const uint32_t *command) {
    uint32_t words = mi_command_words(command[0]);
    switch (opcode(command[0])) {
    case MI_NOOP:
    case MI_USER_INTERRUPT:
    case MI_ARB_CHECK:
    case MI_ARB_ON_OFF:
    case MI_MEM_FENCE:
        break;
    case MI_SET_PREDICATE:
        set_predicate(engine, command[0]);
        break;
    case MI_BATCH_BUFFER_START:
        return start_batch(engine, command);
    case MI_BATCH_BUFFER_END:
        return end_batch(engine);
    case MI_MATH:
        run_alu_program(engine, &command[1], words - 1);
        break;
    case MI_SEMAPHORE_WAIT:
        return semaphore_is_open(engine, command) ? STEP_DONE : STEP_WAITING;
    case MI_STORE_DATA_IMM:
        store_data(command);
        break;
    case MI_LOAD_REGISTER_IMM:
        for (uint32_t i = 1; i < words; i += 2)
            *engine_register(engine, command[i]) = command[i + 1];
        break;
    case MI_STORE_REGISTER_MEM:
        gpu_store32(word_address(&command[2]), read_register(engine, command[1]));
        break;
    case MI_LOAD_REGISTER_MEM:
        *engine_register(engine, command[1]) = gpu_load32(word_address(&command[2]));
        break;
    case MI_LOAD_REGISTER_REG:
        *engine_register(engine, command[2]) = read_register(engine, command[1]);
        break;
    case MI_FLUSH_DW:
        flush(command);
        break;
    case MI_ATOMIC:
        return atomic(command);
    default:
        return STEP_UNKNOWN;
    }
    return STEP_DONE;
}
