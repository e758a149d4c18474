// The one kernel that the rig carries out: the driver's built-in copy of events' timestamps.
#pragma once

#include <stdint.h>

// The first words of a kernel's arguments, as the driver lays them out.
enum payload_word {
    PAYLOAD_GROUP_SIZE = 3,
    PAYLOAD_FIRST_POINTER = 6,
    PAYLOAD_SECOND_POINTER = 8,
    PAYLOAD_THIRD_ARGUMENT = 10,
    PAYLOAD_WORDS = 12,
};

// Does the work of zeCommandListAppendQueryKernelTimestamps, if these are its arguments.
void run_if_timestamp_query(const uint32_t payload[PAYLOAD_WORDS], uint32_t groups);
