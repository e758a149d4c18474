#include "harness.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 20 };

_Thread_local uint64_t calls_made;

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

int parse_choice(const char *word, const char *const *choices) {
    for (int i = 0; choices[i]; i++)
        if (!strcmp(word, choices[i]))
            return i;
    fail("'%s' is not a choice such as '%s'", word, choices[0]);
}

enum variant parse_variant(const char *word) {
    return parse_choice(word, (const char *[]){"plain", "callbacks", "floor", NULL});
}

uint32_t parse_count(const char *word) {
    char *end;
    unsigned long count = strtoul(word, &end, 10);
    if (*end || count == 0 || count > UINT32_MAX)
        fail("'%s' is not a positive count", word);
    return count;
}

static double clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

double wall_now_ns(void) {
    return clock_ns(CLOCK_MONOTONIC);
}

double thread_cpu_ns(void) {
    return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

struct times times_now(void) {
    return (struct times){wall_now_ns(), clock_ns(CLOCK_PROCESS_CPUTIME_ID)};
}

struct times times_since(struct times start) {
    struct times now = times_now();
    return (struct times){now.wall_ns - start.wall_ns, now.cpu_ns - start.cpu_ns};
}

// A preloaded baseline defines this.
__attribute__((weak)) void start_baseline(void);

struct gpu open_gpu(enum variant variant) {
    if (start_baseline)
        start_baseline();
    struct gpu gpu;
    uint32_t one = 1;
    ZE(zeInit(ZE_INIT_FLAG_GPU_ONLY));
    ZE(zeDriverGet(&one, &gpu.driver));
    ZE(zeDeviceGet(gpu.driver, &one, &gpu.device));
    ZE(zeContextCreate(gpu.driver, &(ze_context_desc_t){.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC},
                       &gpu.context));
    if (variant == CALLBACKS)
        register_empty_callbacks(gpu.driver);
    return gpu;
}

ze_module_handle_t load_module(const struct gpu *gpu, const char *spirv_path) {
    int file = open(spirv_path, O_RDONLY);
    off_t size = lseek(file, 0, SEEK_END);
    void *spirv = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (spirv == MAP_FAILED)
        fail("cannot read %s", spirv_path);
    close(file);
    ze_module_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                             .format = ZE_MODULE_FORMAT_IL_SPIRV,
                             .inputSize = size,
                             .pInputModule = spirv};
    ze_module_handle_t module;
    ZE(zeModuleCreate(gpu->context, gpu->device, &desc, &module, NULL));
    munmap(spirv, size);
    return module;
}

ze_kernel_handle_t create_kernel(ze_module_handle_t module, const char *name) {
    ze_kernel_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name};
    ze_kernel_handle_t kernel;
    ZE(zeKernelCreate(module, &desc, &kernel));
    return kernel;
}

ze_kernel_handle_t load_kernel(const struct gpu *gpu, const char *spirv_path) {
    return create_kernel(load_module(gpu, spirv_path), "scale");
}

void create_events(const struct gpu *gpu, ze_event_pool_flags_t flags, uint32_t count,
                   ze_event_handle_t *events) {
    ze_event_pool_desc_t pool_desc = {.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                      .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE | flags,
                                      .count = count};
    ze_device_handle_t device = gpu->device;
    ze_event_pool_handle_t pool;
    ZE(zeEventPoolCreate(gpu->context, &pool_desc, 1, &device, &pool));
    for (uint32_t i = 0; i < count; i++) {
        ze_event_desc_t desc = {
            .stype = ZE_STRUCTURE_TYPE_EVENT_DESC, .index = i, .signal = ZE_EVENT_SCOPE_FLAG_HOST};
        ZE(zeEventCreate(pool, &desc, &events[i]));
    }
}

uint64_t *allocate_marker(const struct gpu *gpu) {
    ze_host_mem_alloc_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    uint64_t *marker;
    ZE(zeMemAllocHost(gpu->context, &desc, sizeof *marker, sizeof *marker, (void **)&marker));
    return marker;
}

void await_marker(const uint64_t *marker) {
    while (!__atomic_load_n(marker, __ATOMIC_ACQUIRE))
        usleep(POLL_MICROSECONDS);
}
