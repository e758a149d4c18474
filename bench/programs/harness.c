#include "harness.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_SPIRV_BYTES = 1 << 16 };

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

struct times times_now(void) {
    return (struct times){wall_now_ns(), clock_ns(CLOCK_PROCESS_CPUTIME_ID)};
}

struct times times_since(struct times start) {
    struct times now = times_now();
    return (struct times){now.wall_ns - start.wall_ns, now.cpu_ns - start.cpu_ns};
}

struct gpu open_gpu(enum variant variant) {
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

ze_kernel_handle_t load_kernel(const struct gpu *gpu, const char *spirv_path) {
    static uint8_t spirv[MAX_SPIRV_BYTES];
    FILE *file = fopen(spirv_path, "rb");
    if (!file)
        fail("cannot read %s", spirv_path);
    ze_module_desc_t module_desc = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                    .format = ZE_MODULE_FORMAT_IL_SPIRV,
                                    .inputSize = fread(spirv, 1, sizeof spirv, file),
                                    .pInputModule = spirv};
    fclose(file);
    ze_module_handle_t module;
    ZE(zeModuleCreate(gpu->context, gpu->device, &module_desc, &module, NULL));
    ze_kernel_desc_t kernel_desc = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "scale"};
    ze_kernel_handle_t kernel;
    ZE(zeKernelCreate(module, &kernel_desc, &kernel));
    return kernel;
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
