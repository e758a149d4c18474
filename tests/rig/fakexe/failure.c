#include "failure.h"

#include "settings.h"

#include <stdarg.h>
#include <stdlib.h>

static void print_line(const char *format, va_list arguments) {
    flockfile(stderr);
    fputs("fakexe: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    funlockfile(stderr);
}

void debug(enum debug_level level, const char *format, ...) {
    if (settings.debug_level < level)
        return;
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
}

void fatal(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
    abort();
}

void *resize_array(void *items, size_t count, size_t item_bytes) {
    items = reallocarray(items, count, item_bytes);
    if (!items)
        fatal("out of memory");
    return items;
}
