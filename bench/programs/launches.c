// Kernel launches in batches, with a synchronisation after each. The floor gives each launch a timestamp
// event, reads it after the synchronisation and resets it.
//
// The wall time is the host's: the launches, the synchronisation, where a tracer collects its timestamps, and
// the resets. It leaves out the wait for the simulated GPU, which would hide the tracer's cost or drown it.
// For that, each batch ends with a marker that the host can see without a call.

#include "harness.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>

enum { BATCH = 100, WARM_UP_BATCHES = 10, GROUP_SIZE = 64, GROUPS = 4, ITEMS = GROUP_SIZE * GROUPS };

// How a launch gets its arguments: in five calls before it, inside it, or once for all launches.
enum arguments { SET_EACH_TIME, WITH_ARGUMENTS, SET_ONCE };
enum signal { NO_EVENT, POOL_EVENT, COUNTER_EVENT };
// The last two replay a regular list, through a queue or through an immediate list.
enum route { IN_ORDER, OUT_OF_ORDER, REPLAY_ON_QUEUE, REPLAY_ON_LIST };

static enum variant variant;
static enum arguments arguments;
static enum signal signal_kind;
static enum route route;

static ze_kernel_handle_t kernel;
static void *buffers[2];
static ze_event_handle_t events[BATCH];
static ze_command_list_handle_t immediate, regular;
static ze_command_queue_handle_t queue;
static uint32_t launches_appended;
static uint64_t *marker;

// For a diff: the values of one launch differ from the usual ones, or all come in another order.
enum change { UNCHANGED, ONE_CHANGED, SHUFFLED };
enum { SHUFFLE_PRIME = 15485863 };
static enum change change;
static uint64_t launches;

// Intel's descriptor for zexCounterBasedEventCreate2, whose header is C++.
struct counter_event_desc {
    uint32_t stype;
    const void *next;
    uint32_t flags, signal_scope, wait_scope;
};
enum { COUNTER_EVENT_DESC = 0x0003001C };
enum { COUNTER_IMMEDIATE = 1, COUNTER_REGULAR = 2, COUNTER_HOST_VISIBLE = 4, COUNTER_TIMESTAMP = 16 };

static void create_counter_events(const struct gpu *gpu) {
    ze_result_t (*create)(ze_context_handle_t, ze_device_handle_t, const struct counter_event_desc *,
                          ze_event_handle_t *);
    ZE(zeDriverGetExtensionFunctionAddress(gpu->driver, "zexCounterBasedEventCreate2", (void **)&create));
    struct counter_event_desc desc = {.stype = COUNTER_EVENT_DESC,
                                      .flags = COUNTER_IMMEDIATE | COUNTER_REGULAR | COUNTER_HOST_VISIBLE,
                                      .signal_scope = ZE_EVENT_SCOPE_FLAG_HOST};
    if (variant == FLOOR)
        desc.flags |= COUNTER_TIMESTAMP;
    for (int i = 0; i < BATCH; i++)
        ZE(create(gpu->context, gpu->device, &desc, &events[i]));
}

static void append_launch(ze_command_list_handle_t list, ze_event_handle_t event) {
    // The values change from launch to launch, as a real program's do.
    uint32_t index = launches_appended++, count = ITEMS - index % GROUP_SIZE;
    if (change == SHUFFLED && index)
        index = 1 + (uint64_t)index * SHUFFLE_PRIME % launches;
    float factor = index;
    if (change != UNCHANGED)
        count = ITEMS - index % GROUP_SIZE - (change == ONE_CHANGED && index == launches / 2);
    void *values[] = {
        [OUT] = &buffers[index % 2], [IN] = &buffers[(index + 1) % 2], [FACTOR] = &factor, [COUNT] = &count};
    const size_t sizes[] = {
        [OUT] = sizeof(void *), [IN] = sizeof(void *), [FACTOR] = sizeof factor, [COUNT] = sizeof count};
    const ze_group_count_t groups = {GROUPS, 1, 1};
    if (arguments == WITH_ARGUMENTS) {
        const ze_group_size_t size = {GROUP_SIZE, 1, 1};
        ZE(zeCommandListAppendLaunchKernelWithArguments(list, kernel, groups, size, values, NULL, event, 0,
                                                        NULL));
        return;
    }
    if (arguments == SET_EACH_TIME || index == 0) {
        ZE(zeKernelSetGroupSize(kernel, GROUP_SIZE, 1, 1));
        for (uint32_t i = 0; i < KERNEL_ARGUMENTS; i++)
            ZE(zeKernelSetArgumentValue(kernel, i, sizes[i], values[i]));
    }
    ZE(zeCommandListAppendLaunchKernel(list, kernel, &groups, event, 0, NULL));
}

static void append_batch(ze_command_list_handle_t list) {
    for (int i = 0; i < BATCH; i++)
        append_launch(list, events[i]);
    ZE(zeCommandListAppendWriteGlobalTimestamp(list, marker, NULL, 0, NULL));
}

static void prepare(const struct gpu *gpu) {
    ze_device_mem_alloc_desc_t memory = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    for (size_t i = 0; i < LENGTH(buffers); i++)
        ZE(zeMemAllocDevice(gpu->context, &memory, ITEMS * sizeof(float), 0, gpu->device, &buffers[i]));
    marker = allocate_marker(gpu);

    if (signal_kind == COUNTER_EVENT)
        create_counter_events(gpu);
    else if (signal_kind == POOL_EVENT)
        create_events(gpu, variant == FLOOR ? ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP : 0, BATCH, events);

    bool in_order = route == IN_ORDER || route == REPLAY_ON_LIST;
    ze_command_queue_desc_t queue_desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                          .flags = in_order ? ZE_COMMAND_QUEUE_FLAG_IN_ORDER : 0,
                                          .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
    if (route == REPLAY_ON_QUEUE)
        ZE(zeCommandQueueCreate(gpu->context, gpu->device, &queue_desc, &queue));
    else
        ZE(zeCommandListCreateImmediate(gpu->context, gpu->device, &queue_desc, &immediate));

    if (route == REPLAY_ON_QUEUE || route == REPLAY_ON_LIST) {
        ze_command_list_desc_t list_desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
                                            .flags = in_order ? ZE_COMMAND_LIST_FLAG_IN_ORDER : 0};
        ZE(zeCommandListCreate(gpu->context, gpu->device, &list_desc, &regular));
        append_batch(regular);
        ZE(zeCommandListClose(regular));
    }
}

static void submit_batch(void) {
    if (queue)
        ZE(zeCommandQueueExecuteCommandLists(queue, 1, &regular, NULL));
    else if (regular)
        ZE(zeCommandListImmediateAppendCommandListsExp(immediate, 1, &regular, NULL, 0, NULL));
    else
        append_batch(immediate);
}

static void collect_batch(void) {
    if (queue)
        ZE(zeCommandQueueSynchronize(queue, UINT64_MAX));
    else
        ZE(zeCommandListHostSynchronize(immediate, UINT64_MAX));
    for (int i = 0; i < BATCH; i++) {
        ze_kernel_timestamp_result_t timestamps;
        if (variant == FLOOR)
            ZE(zeEventQueryKernelTimestamp(events[i], &timestamps));
        if (signal_kind == POOL_EVENT)
            ZE(zeEventHostReset(events[i]));
    }
}

// Returns the host's wall time.
static double run_batch(void) {
    *marker = 0;
    double start_ns = wall_now_ns();
    submit_batch();
    double spent_ns = wall_now_ns() - start_ns;
    await_marker(marker);
    start_ns = wall_now_ns();
    collect_batch();
    return spent_ns + wall_now_ns() - start_ns;
}

int main(int argc, char **argv) {
    if (argc != 7 && argc != 8)
        fail("usage: launches VARIANT SPIRV in-order|out-of-order|replay-on-queue|replay-on-list "
             "set|with|once none|pool|counter LAUNCHES [unchanged|one|shuffled]");
    variant = parse_variant(argv[1]);
    route = parse_choice(
        argv[3], (const char *[]){"in-order", "out-of-order", "replay-on-queue", "replay-on-list", NULL});
    arguments = parse_choice(argv[4], (const char *[]){"set", "with", "once", NULL});
    signal_kind = parse_choice(argv[5], (const char *[]){"none", "pool", "counter", NULL});
    if (variant == FLOOR && signal_kind == NO_EVENT)
        signal_kind = POOL_EVENT;
    if (argc == 8)
        change = parse_choice(argv[7], (const char *[]){"unchanged", "one", "shuffled", NULL});
    launches = parse_count(argv[6]);
    uint64_t batches = (launches + BATCH - 1) / BATCH;

    struct gpu gpu = open_gpu(variant);
    kernel = load_kernel(&gpu, argv[2]);
    prepare(&gpu);
    for (int i = 0; i < WARM_UP_BATCHES; i++)
        run_batch();
    reserve_core();
    struct times start = times_now();
    uint64_t earlier_calls = calls_made;
    double wall_ns = 0;
    for (uint64_t i = 0; i < batches; i++)
        wall_ns += run_batch();
    double cpu_ns = times_since(start).cpu_ns;
    release_core();
    uint64_t measured_calls = calls_made - earlier_calls;
    uint64_t markers = WARM_UP_BATCHES + batches;
    printf("{\"calls\": %" PRIu64 ", \"measured_calls\": %" PRIu64 ", \"launches\": %" PRIu64
           ", \"markers\": %" PRIu64 ", \"wall_ns\": %f, \"cpu_ns\": %f}\n",
           calls_made, measured_calls, markers * BATCH, markers, wall_ns / (batches * BATCH),
           cpu_ns / (batches * BATCH));
}
