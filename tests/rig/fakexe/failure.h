// How fakexe reports what it cannot do: a line on stderr, and an abort where it cannot go on.
#pragma once

#include <stddef.h>

enum debug_level { DEBUG_UNKNOWN = 1, DEBUG_EVERY_COMMAND = 2 };

// Prints a line on stderr when FAKEXE_DEBUG is at least `level`.
__attribute__((format(printf, 2, 3))) void debug(enum debug_level level, const char *format, ...);

// Prints a line on stderr and aborts.
__attribute__((format(printf, 1, 2), noreturn)) void fatal(const char *format, ...);

// Like `realloc` for `count` items, but aborts when memory runs out.
void *resize_array(void *items, size_t count, size_t item_bytes);
