// A cheap call in a loop, on threads that share no event or kernel. The floor is two reads of the cycle
// counter.
//
// The mean comes from a loop with no clock in it. The 99.9th percentile comes from a second loop, which times
// each call and so includes the cost of that.

#include "harness.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <x86intrin.h>

enum { MAX_THREADS = 64, TAIL_ONE_IN = 1000 };

enum function { QUERY, ARGUMENT };

struct worker {
    pthread_t thread;
    // A trace folds equal polls into one slice, so the polls alternate.
    ze_event_handle_t events[2];
    ze_kernel_handle_t kernel;
    uint64_t *cycles;
    uint64_t calls_made;
    double wall_ns;
};

static enum variant variant;
static enum function function;
static uint32_t mean_calls, tail_calls;
static pthread_barrier_t phase;

static inline void call(const struct worker *worker, uint32_t index) {
    volatile uint64_t stamp __attribute__((unused));
    if (variant == FLOOR)
        stamp = __rdtsc();
    if (function == QUERY)
        ZE(zeEventQueryStatus(worker->events[index % LENGTH(worker->events)]));
    else
        ZE(zeKernelSetArgumentValue(worker->kernel, COUNT, sizeof index, &index));
    if (variant == FLOOR)
        stamp = __rdtsc();
}

// The fences keep the call's instructions between two readings.
static inline uint64_t fenced_cycles(void) {
    _mm_lfence();
    uint64_t cycles = __rdtsc();
    _mm_lfence();
    return cycles;
}

static void *work(void *argument) {
    struct worker *worker = argument;
    pthread_barrier_wait(&phase);
    struct times start = times_now();
    for (uint32_t i = 0; i < mean_calls; i++)
        call(worker, i);
    worker->wall_ns = times_since(start).wall_ns;
    pthread_barrier_wait(&phase);

    // The main thread reads the CPU time between these two.
    pthread_barrier_wait(&phase);
    for (uint32_t i = 0; i < tail_calls; i++) {
        uint64_t before = fenced_cycles();
        call(worker, i);
        worker->cycles[i] = fenced_cycles() - before;
    }
    worker->calls_made = calls_made;
    return NULL;
}

static void prepare(struct worker *worker, const struct gpu *gpu, const char *spirv_path) {
    if (function == ARGUMENT) {
        worker->kernel = load_kernel(gpu, spirv_path);
        return;
    }
    create_events(gpu, 0, LENGTH(worker->events), worker->events);
    for (size_t i = 0; i < LENGTH(worker->events); i++)
        ZE(zeEventHostSignal(worker->events[i]));
}

static int descending(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a < b) - (a > b);
}

int main(int argc, char **argv) {
    if (argc != 6 && argc != 7)
        fail("usage: calls VARIANT SPIRV query|argument THREADS CALLS [CALLS_TIMED_SINGLY]");
    variant = parse_variant(argv[1]);
    function = parse_choice(argv[3], (const char *[]){"query", "argument", NULL});
    uint32_t threads = parse_count(argv[4]);
    mean_calls = parse_count(argv[5]);
    tail_calls = argc == 7 ? parse_count(argv[6]) : 0;
    if (threads > MAX_THREADS)
        fail("at most %d threads", MAX_THREADS);
    size_t samples = (size_t)threads * tail_calls;
    uint64_t *cycles = calloc(samples + 1, sizeof *cycles);
    if (!cycles)
        fail("no memory for %zu samples", samples);

    static struct worker workers[MAX_THREADS];
    struct gpu gpu = open_gpu(variant);
    pthread_barrier_init(&phase, NULL, threads + 1);
    for (uint32_t i = 0; i < threads; i++) {
        prepare(&workers[i], &gpu, argv[2]);
        workers[i].cycles = cycles + (size_t)i * tail_calls;
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]))
            fail("cannot start a thread");
    }

    struct times start = times_now();
    uint64_t start_cycles = fenced_cycles();
    pthread_barrier_wait(&phase);
    pthread_barrier_wait(&phase);
    struct times spent = times_since(start);
    double ns_per_cycle = spent.wall_ns / (fenced_cycles() - start_cycles);
    pthread_barrier_wait(&phase);

    double wall_ns = 0, calls = (double)threads * mean_calls;
    for (uint32_t i = 0; i < threads; i++) {
        pthread_join(workers[i].thread, NULL);
        wall_ns += workers[i].wall_ns;
        calls_made += workers[i].calls_made;
    }
    qsort(cycles, samples, sizeof *cycles, descending);
    printf("{\"calls\": %" PRIu64
           ", \"measured_calls\": %.0f, \"wall_ns\": %f, \"cpu_ns\": %f, \"tail_ns\": %f}\n",
           calls_made, calls + samples, wall_ns / calls, spent.cpu_ns / calls,
           cycles[samples / TAIL_ONE_IN] * ns_per_cycle);
}
