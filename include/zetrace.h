// Marks ranges of a program in its zetrace recording, and pauses that recording.
//
// There is nothing to link, but for -ldl with a C library older than glibc 2.34. In a program that is not
// traced, each function does nothing.

#ifndef ZETRACE_H
#define ZETRACE_H

#include <dlfcn.h>
#include <string.h>

enum zetrace_action { ZETRACE_DO_PUSH, ZETRACE_DO_POP, ZETRACE_DO_PAUSE, ZETRACE_DO_RESUME };

static inline void zetrace_do(enum zetrace_action action, const char *name) {
    static void *found;
    void (*mark)(int, const char *);
    void *address = __atomic_load_n(&found, __ATOMIC_RELAXED);
    if (!address) {
        // A null handle is RTLD_DEFAULT, which only _GNU_SOURCE declares.
        address = dlsym(NULL, "zetrace_mark");
        if (!address) {
            dlerror();
            address = &found;
        }
        __atomic_store_n(&found, address, __ATOMIC_RELAXED);
    }
    if (address != &found) {
        memcpy(&mark, &address, sizeof mark);
        mark(action, name);
    }
}

// Opens a range on the calling thread. Ranges nest, and the name is copied.
static inline void zetrace_push(const char *name) {
    zetrace_do(ZETRACE_DO_PUSH, name);
}

// Closes the calling thread's innermost range.
static inline void zetrace_pop(void) {
    zetrace_do(ZETRACE_DO_POP, NULL);
}

// Pauses the recording of all threads. Pauses do not nest.
static inline void zetrace_pause(void) {
    zetrace_do(ZETRACE_DO_PAUSE, NULL);
}

// Ends a pause, also that of ZETRACE_PAUSED=1 or of `zetrace ctl`.
static inline void zetrace_resume(void) {
    zetrace_do(ZETRACE_DO_RESUME, NULL);
}

#endif
