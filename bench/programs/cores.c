// Tells the rig's threads from the program's.
//
// It keeps the rig's simulated GPU off the core of the thread that is measured. Left to the scheduler, the
// two often share a core, and the simulation then counts as the launch's own time.

#define _GNU_SOURCE
#include "harness.h"

#include <dirent.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PATH_BYTES = 64, WORD_BYTES = 32 };

static cpu_set_t allowed;

// The ids of this process's threads, and then 0.
static pid_t next_thread(DIR **threads) {
    if (!*threads && !(*threads = opendir("/proc/self/task")))
        fail("cannot list the threads");
    for (struct dirent *entry; (entry = readdir(*threads));)
        if (atoi(entry->d_name))
            return atoi(entry->d_name);
    closedir(*threads);
    return 0;
}

static void confine_threads(const cpu_set_t *caller, const cpu_set_t *others) {
    DIR *threads = NULL;
    // This fails only for a thread that has just ended.
    for (pid_t thread; (thread = next_thread(&threads));)
        sched_setaffinity(thread, sizeof(cpu_set_t), thread == gettid() ? caller : others);
}

void reserve_core(void) {
    if (sched_getaffinity(0, sizeof allowed, &allowed) || CPU_COUNT(&allowed) < 2)
        fail("the launch cases need two cores");
    int core = sched_getcpu();
    cpu_set_t own, rest = allowed;
    CPU_ZERO(&own);
    CPU_SET(core, &own);
    CPU_CLR(core, &rest);
    confine_threads(&own, &rest);
}

void release_core(void) {
    confine_threads(&allowed, &allowed);
}

// The first word of a thread's file in /proc, or nothing if the thread has just ended.
static void read_word(pid_t thread, const char *name, char word[WORD_BYTES]) {
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", thread, name);
    FILE *file = fopen(path, "r");
    if (!file || fscanf(file, "%31s", word) != 1)
        *word = 0;
    if (file)
        fclose(file);
}

// A tracer names its threads, and the others have the program's name.
double simulation_cpu_ns(void) {
    char program[WORD_BYTES], name[WORD_BYTES], spent[WORD_BYTES];
    read_word(gettid(), "comm", program);
    double total_ns = 0;
    DIR *threads = NULL;
    for (pid_t thread; (thread = next_thread(&threads));) {
        read_word(thread, "comm", name);
        read_word(thread, "schedstat", spent);
        if (thread != gettid() && !strcmp(name, program))
            total_ns += atof(spent);
    }
    return total_ns;
}
