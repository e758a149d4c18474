// The copy engine's commands, on linear memory. They really move the bytes, and take no set time.
#include "address_space.h"
#include "buffers.h"
#include "engine.h"

#include <string.h>
#include <sys/param.h>

enum blitter_opcode { XY_BLOCK_COPY_BLT = 0x41, MEM_COPY = 0x5a, MEM_SET = 0x5b };

struct surface {
    uint64_t address, pitch;
};

// The work goes page by page, because a range may span mappings.
static uint64_t rest_of_page(uint64_t address) {
    return HOST_PAGE_BYTES - address % HOST_PAGE_BYTES;
}

static void copy_rows(struct surface destination, struct surface source, uint64_t width, uint64_t rows) {
    for (uint64_t row = 0; row < rows; row++)
        for (uint64_t done = 0, bytes; done < width; done += bytes) {
            uint64_t to = destination.address + row * destination.pitch + done;
            uint64_t from = source.address + row * source.pitch + done;
            bytes = MIN(width - done, MIN(rest_of_page(to), rest_of_page(from)));
            memmove(gpu_memory(to), gpu_memory(from), bytes);
        }
}

static void fill_rows(struct surface destination, uint8_t value, uint64_t width, uint64_t rows) {
    for (uint64_t row = 0; row < rows; row++)
        for (uint64_t done = 0, bytes; done < width; done += bytes) {
            uint64_t to = destination.address + row * destination.pitch + done;
            bytes = MIN(width - done, rest_of_page(to));
            memset(gpu_memory(to), value, bytes);
        }
}

// Pitches, widths and heights are stored less one.
static struct surface surface(const uint32_t *address, uint32_t pitch_word) {
    return (struct surface){qword(address), bits(pitch_word, 0, 17) + 1};
}

// MEM_COPY and MEM_SET give their extent alike.
enum { MATRIX_BIT = 17, WIDTH_WORD = 1, HEIGHT_WORD = 2 };

static uint64_t width_of(const uint32_t *command) {
    return command[WIDTH_WORD] + UINT64_C(1);
}

static uint64_t rows_of(const uint32_t *command) {
    return bit(command[0], MATRIX_BIT) ? command[HEIGHT_WORD] + UINT64_C(1) : 1;
}

static void memory_copy(const uint32_t *command) {
    enum { SOURCE_PITCH = 3, DESTINATION_PITCH = 4, SOURCE = 5, DESTINATION = 7 };
    copy_rows(surface(&command[DESTINATION], command[DESTINATION_PITCH]),
              surface(&command[SOURCE], command[SOURCE_PITCH]), width_of(command), rows_of(command));
}

static void memory_set(const uint32_t *command) {
    enum { PITCH = 3, DESTINATION = 4, VALUE = 6 };
    fill_rows(surface(&command[DESTINATION], command[PITCH]), bits(command[VALUE], 24, 31), width_of(command),
              rows_of(command));
}

static void block_copy(const uint32_t *command) {
    enum { DESTINATION_PITCH = 1, BOTTOM_RIGHT = 3, DESTINATION = 4, SOURCE_PITCH = 8, SOURCE = 9 };
    static const uint8_t PIXEL_BYTES_BY_COLOR_DEPTH[8] = {1, 2, 4, 8, 12, 16};
    uint64_t width =
        bits(command[BOTTOM_RIGHT], 0, 15) * PIXEL_BYTES_BY_COLOR_DEPTH[bits(command[0], 19, 21)];
    copy_rows(surface(&command[DESTINATION], command[DESTINATION_PITCH]),
              surface(&command[SOURCE], command[SOURCE_PITCH]), width, bits(command[BOTTOM_RIGHT], 16, 31));
}

enum step run_blitter_command(const uint32_t *command) {
    switch (bits(command[0], 22, 28)) {
    case MEM_COPY:
        memory_copy(command);
        return STEP_DONE;
    case MEM_SET:
        memory_set(command);
        return STEP_DONE;
    case XY_BLOCK_COPY_BLT:
        block_copy(command);
        return STEP_DONE;
    default:
        return STEP_UNKNOWN;
    }
}
