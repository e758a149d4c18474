// The command streamer's arithmetic unit, which runs the instructions inside an MI_MATH command.
#include "address_space.h"
#include "engine.h"

#include <string.h>

enum alu_opcode {
    ALU_LOAD = 0x080,
    ALU_LOAD_ZERO = 0x081,
    ALU_LOAD_INDIRECT = 0x082,
    ALU_ADD = 0x100,
    ALU_SUBTRACT = 0x101,
    ALU_AND = 0x102,
    ALU_OR = 0x103,
    ALU_SHIFT_LEFT = 0x105,
    ALU_STORE = 0x180,
    ALU_STORE_INDIRECT = 0x181,
};

// Operands below GENERAL_COUNT are the engine's general registers.
enum alu_operand {
    GENERAL_COUNT = 16,
    SOURCE_A = 0x20,
    SOURCE_B = 0x21,
    ACCUMULATOR = 0x31,
    ZERO_FLAG = 0x32,
    CARRY_FLAG = 0x33,
    OPERAND_COUNT = 0x40,
};

static uint64_t flag(bool is_set) {
    return is_set ? UINT64_MAX : 0;
}

static void set_result(uint64_t *operands, uint64_t result) {
    operands[ACCUMULATOR] = result;
    operands[ZERO_FLAG] = flag(result == 0);
}

static void run_instruction(uint64_t *operands, uint32_t instruction) {
    uint64_t *first = &operands[bits(instruction, 10, 15)], second = operands[bits(instruction, 0, 5)];
    uint64_t a = operands[SOURCE_A], b = operands[SOURCE_B];
    switch (bits(instruction, 20, 31)) {
    case ALU_LOAD:
    case ALU_STORE:
        *first = second;
        break;
    case ALU_LOAD_ZERO:
        *first = 0;
        break;
    case ALU_LOAD_INDIRECT:
        *first = gpu_load64(second);
        break;
    case ALU_STORE_INDIRECT:
        gpu_store64(*first, second);
        break;
    case ALU_ADD:
        set_result(operands, a + b);
        operands[CARRY_FLAG] = flag(a + b < a);
        break;
    case ALU_SUBTRACT:
        set_result(operands, a - b);
        operands[CARRY_FLAG] = flag(a < b);
        break;
    case ALU_AND:
        set_result(operands, a & b);
        break;
    case ALU_OR:
        set_result(operands, a | b);
        break;
    case ALU_SHIFT_LEFT:
        set_result(operands, a << b);
        break;
    }
}

void run_alu_program(struct engine *engine, const uint32_t *instructions, uint32_t count) {
    uint64_t operands[OPERAND_COUNT] = {0};
    uint32_t *general = engine_register(engine, GENERAL_REGISTERS);
    memcpy(operands, general, GENERAL_COUNT * sizeof *operands);
    for (uint32_t i = 0; i < count; i++)
        run_instruction(operands, instructions[i]);
    memcpy(general, operands, GENERAL_COUNT * sizeof *operands);
}
