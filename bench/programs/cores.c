// Keeps the rig's simulated GPU off the core of the thread that is measured. Left to the scheduler, the two
// often share a core, and the simulation then counts as the launch's own time.

#define _GNU_SOURCE
#include "harness.h"

#include <dirent.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

static cpu_set_t allowed;

static void confine_threads(const cpu_set_t *caller, const cpu_set_t *others) {
    DIR *threads = opendir("/proc/self/task");
    if (!threads)
        fail("cannot list the threads");
    for (struct dirent *entry; (entry = readdir(threads));) {
        pid_t thread = atoi(entry->d_name);
        // This fails only for a thread that has just ended.
        if (thread)
            sched_setaffinity(thread, sizeof(cpu_set_t), thread == gettid() ? caller : others);
    }
    closedir(threads);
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
