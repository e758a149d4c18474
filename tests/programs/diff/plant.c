// A pipeline for the software driver, in which one change can be planted at one step.
//
// usage: plant [CHANGE STEP]
// JITTER, a number, decides what differs between equal runs: addresses, polls, events, and which thread
// starts. With NOISY set, it also decides a seed and an offset in a pool. KERNEL replaces the name of `axpy`,
// and KERNEL_NS its duration.

#include <level_zero/ze_api.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call) ((call) == ZE_RESULT_SUCCESS ? (void)0 : (fprintf(stderr, "%s failed\n", #call), exit(1)))

enum { STEPS = 200, WORKERS = 3, WORKER_STEPS = 5, BYTES = 4096, EVENTS = 8, POOL_BLOCK = 64 };

static const char *change = "", *axpy_name = "axpy";
static int change_step;
static unsigned jitter, noise;
static ze_context_handle_t context;
static ze_device_handle_t device;
static ze_module_handle_t module;

static bool is(const char *name) {
    return !strcmp(change, name);
}

static bool planted(const char *name, int step) {
    return is(name) && (step == change_step || !change_step);
}

static const char *setting(const char *name, const char *otherwise) {
    return getenv(name) ? getenv(name) : otherwise;
}

static char *allocate(size_t bytes) {
    void *memory;
    ze_device_mem_alloc_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    CHECK(zeMemAllocDevice(context, &desc, bytes, 0, device, &memory));
    return memory;
}

static ze_command_list_handle_t create_list(void) {
    ze_command_list_handle_t list;
    ze_command_queue_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                    .flags = ZE_COMMAND_QUEUE_FLAG_IN_ORDER};
    CHECK(zeCommandListCreateImmediate(context, device, &desc, &list));
    return list;
}

static ze_kernel_handle_t create_kernel(const char *name) {
    ze_kernel_handle_t kernel;
    ze_kernel_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name};
    CHECK(zeKernelCreate(module, &desc, &kernel));
    CHECK(zeKernelSetGroupSize(kernel, 64, 1, 1));
    return kernel;
}

static void launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel, ze_event_handle_t signal) {
    CHECK(zeCommandListAppendLaunchKernel(list, kernel, &(ze_group_count_t){2, 1, 1}, signal, 0, NULL));
}

static void open_device(void) {
    ze_driver_handle_t driver;
    uint32_t one = 1;
    CHECK(zeInit(0));
    CHECK(zeDriverGet(&one, &driver));
    CHECK(zeDeviceGet(driver, &one, &device));
    CHECK(zeContextCreate(driver, &(ze_context_desc_t){.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &context));

    char text[4096] = "mix struct:24 float*\nwork float*\n";
    for (const char *letter = axpy_name; *letter; letter++)
        sprintf(text + strlen(text), "\\x%02x", (unsigned char)*letter);
    sprintf(text + strlen(text), " float float* float* ns=%s\n", setting("KERNEL_NS", "2000"));
    ze_module_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                             .inputSize = strlen(text),
                             .pInputModule = (const uint8_t *)text,
                             .pBuildFlags = is("flag") ? "-O3" : "-O2"};
    CHECK(zeModuleCreate(context, device, &desc, &module, NULL));
}

// The workers do the same but for their buffers: one from the main thread, and one of their own.
static void *work(void *given) {
    ze_command_list_handle_t list = create_list();
    ze_kernel_handle_t kernel = create_kernel("work");
    char *own = allocate(BYTES);
    for (int step = 0; step < WORKER_STEPS; step++) {
        CHECK(zeKernelSetArgumentValue(kernel, 0, sizeof given, step % 2 ? (void *)&own : &given));
        launch(list, kernel, NULL);
    }
    CHECK(zeCommandListHostSynchronize(list, UINT64_MAX));
    return NULL;
}

static void run_workers(void) {
    void *buffers[WORKERS];
    pthread_t threads[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        buffers[i] = allocate(BYTES);
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&threads[i], NULL, work, buffers[(i + jitter) % WORKERS]);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
}

static void run_pipeline(void) {
    if (is("allocation"))
        allocate(BYTES);
    char *x = allocate(BYTES), *y = allocate(BYTES), *z = allocate(is("larger") ? 2 * BYTES : BYTES);
    char *pool = allocate(BYTES);
    char *host = malloc(BYTES * (jitter + 1));
    ze_command_list_handle_t compute = create_list(), transfer = create_list();
    ze_kernel_handle_t axpy = create_kernel(axpy_name), mix = create_kernel("mix");
    ze_event_pool_handle_t event_pool;
    ze_event_pool_desc_t pool_desc = {.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                      .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                      .count = EVENTS};
    CHECK(zeEventPoolCreate(context, &pool_desc, 1, &device, &event_pool));
    ze_event_handle_t events[EVENTS];
    unsigned event_count = 2 + jitter % (EVENTS - 1);
    for (unsigned i = 0; i < event_count; i++) {
        ze_event_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC, .index = i};
        CHECK(zeEventCreate(event_pool, &desc, &events[i]));
    }

    for (int step = 1; step <= STEPS; step++) {
        ze_event_handle_t computed = events[step % event_count], copied = events[(step + 1) % event_count];
        struct {
            char *device, *host;
            uint32_t count, seed;
        } mixed = {planted("inner", step) ? y : x, host + jitter, step + planted("member", step),
                   noise * step};
        char *block = pool + noise * step % (BYTES / POOL_BLOCK) * POOL_BLOCK;
        CHECK(zeKernelSetArgumentValue(mix, 0, sizeof mixed, &mixed));
        CHECK(zeKernelSetArgumentValue(mix, 1, sizeof block, planted("unpooled", step) ? &z : &block));
        launch(compute, mix, NULL);

        float factor = planted("scalar", step) ? -1 : step;
        char *input = planted("buffer", step) ? z : x, *output = y + (planted("offset", step) ? 64 : 0);
        CHECK(zeKernelSetArgumentValue(axpy, 0, sizeof factor, &factor));
        CHECK(zeKernelSetArgumentValue(axpy, 1, sizeof input, &input));
        CHECK(zeKernelSetArgumentValue(axpy, 2, sizeof output, &output));
        CHECK(zeKernelSetGroupSize(axpy, planted("shape", step) ? 32 : 64, 1, 1));
        bool launches = !planted("launch", step), waits = launches && !planted("wait", step);
        if (launches)
            launch(compute, axpy, computed);
        if (planted("copy", step))
            CHECK(zeCommandListAppendMemoryCopy(transfer, z, host, 16, NULL, 0, NULL));
        CHECK(
            zeCommandListAppendMemoryCopy(transfer, host, y, step, copied, waits, waits ? &computed : NULL));

        for (unsigned poll = 0; poll < (jitter + step) % 3; poll++)
            zeEventQueryStatus(copied);
        CHECK(zeEventHostSynchronize(copied, UINT64_MAX));
        CHECK(zeCommandListHostSynchronize(compute, UINT64_MAX));
        CHECK(zeEventHostReset(computed));
        CHECK(zeEventHostReset(copied));
        if (planted("error", step))
            zeKernelSetGroupSize(axpy, 0, 0, 0);
        if (planted("crash", step))
            _Exit(0);
    }
    CHECK(zeCommandListAppendMemoryFill(transfer, z, &(char){0}, 1, BYTES, NULL, 0, NULL));
    if (!is("host-wait"))
        CHECK(zeCommandListHostSynchronize(transfer, UINT64_MAX));
}

int main(int argc, char **argv) {
    if (argc == 3) {
        change = argv[1];
        change_step = atoi(argv[2]);
    }
    jitter = atoi(setting("JITTER", "0"));
    noise = getenv("NOISY") ? jitter : 0;
    axpy_name = setting("KERNEL", axpy_name);
    open_device();
    run_pipeline();
    run_workers();
}
