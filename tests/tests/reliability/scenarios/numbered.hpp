// Calls that say who made them and how many came before, with the program's own count of those that returned.
// The driver is told to answer them at once, so they take no lock and are safe in a signal handler.
#pragma once

#include <atomic>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#include "fixture.hpp"

constexpr uint32_t MOST_CALLERS = 16384;

inline uint64_t setting(const char *name, uint64_t otherwise = 0) {
    return getenv(name) ? strtoull(getenv(name), nullptr, 0) : otherwise;
}

// One count for each caller, in the file `counts`, which outlives the process.
inline std::atomic<uint32_t> *const counts = [] {
    int file = open("counts", O_RDWR | O_CREAT, 0600);
    CHECK(ftruncate(file, MOST_CALLERS * sizeof(uint32_t)) == 0);
    void *memory =
        mmap(nullptr, MOST_CALLERS * sizeof(uint32_t), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    CHECK(memory != MAP_FAILED && close(file) == 0);
    return static_cast<std::atomic<uint32_t> *>(memory);
}();

inline void call_as(uint32_t caller, uint64_t calls = 1) {
    for (; calls > 0; calls--) {
        uint32_t number = counts[caller], incompressible = number * number * 2654435761u;
        errno = EDOM;
        OK(zeKernelSetGroupSize(nullptr, caller, number, incompressible));
        CHECK(errno == EDOM);
        counts[caller] = number + 1;
    }
}

template <typename Condition> void wait_until(Condition holds) {
    while (!holds())
        usleep(1000);
}

// Runs `work(0)` to `work(count - 1)`, each on a thread of its own.
template <typename Work> void on_threads(uint32_t count, Work work) {
    std::vector<std::thread> threads;
    for (uint32_t index = 0; index < count; index++)
        threads.emplace_back(work, index);
    for (auto &thread : threads)
        thread.join();
}

// Runs `callback` inside a call of the calling thread.
inline void inside_a_call(void (*callback)(void *)) {
    ze_graph_handle_t graph;
    OK(zeGraphCreateExt(context, nullptr, &graph));
    OK(zeGraphSetDestructionCallbackExt(graph, callback, nullptr, nullptr));
    OK(zeGraphDestroyExt(graph));
}

inline int status_of(pid_t child) {
    int status;
    while (waitpid(child, &status, 0) != child)
        CHECK(errno == EINTR);
    return status;
}

// Prints the most memory that the process has had, in KiB.
inline void print_peak_memory() {
    FILE *status = fopen("/proc/self/status", "r");
    unsigned long peak = 0;
    for (char line[256]; fgets(line, sizeof line, status);)
        sscanf(line, "VmHWM: %lu", &peak);
    fclose(status);
    printf("%lu\n", peak);
}
