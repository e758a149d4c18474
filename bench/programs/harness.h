// What the benchmark's programs share. Each counts all its Level Zero calls, so that a recording can be
// checked against the exact number, and ends by printing its figures as one JSON object.
#pragma once

#include <level_zero/ze_api.h>
#include <stdint.h>

// What the program does beside its calls. A tracer under test always gets PLAIN.
enum variant { PLAIN, CALLBACKS, FLOOR };

enum kernel_argument { OUT, IN, FACTOR, COUNT, KERNEL_ARGUMENTS };

struct gpu {
    ze_driver_handle_t driver;
    ze_device_handle_t device;
    ze_context_handle_t context;
};

// Elapsed time, and the CPU time of all threads.
struct times {
    double wall_ns, cpu_ns;
};

extern _Thread_local uint64_t calls_made;

#define CHECK(call)                                                                                          \
    do {                                                                                                     \
        ze_result_t result = (call);                                                                         \
        if (__builtin_expect(result != ZE_RESULT_SUCCESS, 0))                                                \
            fail("%s returned %#x", #call, result);                                                          \
    } while (0)

// Makes a call that a tracer must record.
#define ZE(call) CHECK((calls_made++, call))

#define LENGTH(array) (sizeof(array) / sizeof *(array))

__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);

// The position of a word among the choices, which end with NULL.
int parse_choice(const char *word, const char *const *choices);
enum variant parse_variant(const char *word);
uint32_t parse_count(const char *word);

double wall_now_ns(void);
double thread_cpu_ns(void);
struct times times_now(void);
struct times times_since(struct times start);

struct gpu open_gpu(enum variant variant);
ze_module_handle_t load_module(const struct gpu *gpu, const char *spirv_path);
ze_kernel_handle_t create_kernel(ze_module_handle_t module, const char *name);
// Makes a module, and the kernel of kernel.cl.
ze_kernel_handle_t load_kernel(const struct gpu *gpu, const char *spirv_path);
// Makes host-visible events in a pool of their own.
void create_events(const struct gpu *gpu, ze_event_pool_flags_t flags, uint32_t count,
                   ze_event_handle_t *events);
// A marker is a word that the device writes a timestamp to, which the host can await without a call.
uint64_t *allocate_marker(const struct gpu *gpu);
void await_marker(const uint64_t *marker);
// Needs ZE_ENABLE_TRACING_LAYER=1.
void register_empty_callbacks(ze_driver_handle_t driver);

// Gives the calling thread a core to itself within the process, until the release.
void reserve_core(void);
void release_core(void);
// The CPU time of the rig's and the driver's threads. Call it when only the first of the program's is left.
double simulation_cpu_ns(void);
