// Programs that are large in one direction each. The work of each is proportional to its size, so a tool's
// cost should be too. They leave objects alive at exit, which gives `zetrace check` much to report.

#include "harness.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCH = 100, GROUP_SIZE = 64, BUFFER_BYTES = 256 };
enum { CHAINED_CALLS = 50000, WAITERS = 500, LAUNCHES_A_THREAD = 1000, LAUNCHES_A_LIST = 5, REPLAYS = 3 };
// It shares no factor with any size, so its multiples visit each index once.
enum { SHUFFLE_PRIME = 15485863 };

static struct gpu gpu;
static char **spirv_paths;
static uint32_t spirv_count;
// For a diff: the last launch of each batch has another value.
static bool changed;
static atomic_uint_fast64_t launches, markers, kernels, calls_of_threads, waiting_ns;

// What one thread launches with.
struct lane {
    ze_command_list_handle_t list;
    ze_kernel_handle_t kernel;
    void *buffer;
    uint64_t *marker;
    uint32_t launches;
};

static void *zeroed(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory)
        fail("no memory for %zu elements", count);
    return memory;
}

static uint32_t shuffled(uint32_t index, uint32_t count) {
    return (uint64_t)index * SHUFFLE_PRIME % count;
}

static void *allocate(void) {
    ze_device_mem_alloc_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    void *buffer;
    ZE(zeMemAllocDevice(gpu.context, &desc, BUFFER_BYTES, 0, gpu.device, &buffer));
    return buffer;
}

static ze_event_handle_t *new_events(uint32_t count) {
    ze_event_handle_t *events = zeroed(count, sizeof *events);
    create_events(&gpu, 0, count, events);
    return events;
}

static const ze_command_queue_desc_t QUEUE = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                              .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};

static ze_command_list_handle_t immediate_list(void) {
    ze_command_list_handle_t list;
    ZE(zeCommandListCreateImmediate(gpu.context, gpu.device, &QUEUE, &list));
    return list;
}

static ze_command_list_handle_t regular_list(void) {
    ze_command_list_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
    ze_command_list_handle_t list;
    ZE(zeCommandListCreate(gpu.context, gpu.device, &desc, &list));
    return list;
}

static struct lane lane_on(ze_command_list_handle_t list) {
    kernels++;
    return (struct lane){.list = list, .kernel = load_kernel(&gpu, *spirv_paths), .buffer = allocate()};
}

static void append(struct lane *lane, ze_event_handle_t signal, uint32_t wait_count,
                   ze_event_handle_t *waits) {
    float factor = lane->launches++;
    uint32_t count = GROUP_SIZE - (changed && lane->launches % BATCH == 0);
    void *values[] = {[OUT] = &lane->buffer, [IN] = &lane->buffer, [FACTOR] = &factor, [COUNT] = &count};
    ZE(zeCommandListAppendLaunchKernelWithArguments(lane->list, lane->kernel, (ze_group_count_t){1, 1, 1},
                                                    (ze_group_size_t){GROUP_SIZE, 1, 1}, values, NULL, signal,
                                                    wait_count, waits));
    launches++;
}

// The driver spins while it waits, which would drown a tracer's CPU time. So this sleeps until a marker is
// written.
static void finish(struct lane *lane) {
    if (!lane->marker)
        lane->marker = allocate_marker(&gpu);
    *lane->marker = 0;
    ZE(zeCommandListAppendWriteGlobalTimestamp(lane->list, lane->marker, NULL, 0, NULL));
    markers++;
    double start_ns = thread_cpu_ns();
    await_marker(lane->marker);
    waiting_ns += (uint64_t)(thread_cpu_ns() - start_ns);
    ZE(zeCommandListHostSynchronize(lane->list, UINT64_MAX));
}

// Appends to an immediate list, and waits after each batch.
static void launch(struct lane *lane, ze_event_handle_t signal) {
    append(lane, signal, 0, NULL);
    if (lane->launches % BATCH == 0)
        finish(lane);
}

static void replay(uint32_t count, ze_command_list_handle_t *lists) {
    ze_command_queue_handle_t queue;
    ZE(zeCommandQueueCreate(gpu.context, gpu.device, &QUEUE, &queue));
    for (int round = 0; round < REPLAYS; round++) {
        for (uint32_t i = 0; i < count; i++)
            ZE(zeCommandQueueExecuteCommandLists(queue, 1, &lists[i], NULL));
        ZE(zeCommandQueueSynchronize(queue, UINT64_MAX));
    }
    launches = launches * REPLAYS;
}

static void chains(uint32_t depth) {
    struct lane lane = lane_on(NULL);
    ze_kernel_preferred_group_size_properties_t *links = zeroed(depth, sizeof *links);
    for (uint32_t i = 0; i < depth; i++) {
        links[i].stype = ZE_STRUCTURE_TYPE_KERNEL_PREFERRED_GROUP_SIZE_PROPERTIES;
        links[i].pNext = i + 1 < depth ? &links[i + 1] : NULL;
    }
    ze_kernel_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES, .pNext = links};
    for (int i = 0; i < CHAINED_CALLS; i++)
        ZE(zeKernelGetProperties(lane.kernel, &properties));
}

static void waits(uint32_t count) {
    struct lane lane = lane_on(immediate_list());
    ze_event_handle_t *events = new_events(count);
    for (uint32_t i = 0; i < count; i++)
        append(&lane, events[i], 0, NULL);
    for (int i = 0; i < WAITERS; i++)
        append(&lane, NULL, count, events);
    finish(&lane);
}

static void allocations(uint32_t count) {
    struct lane lane = lane_on(immediate_list());
    void **buffers = zeroed(count, sizeof *buffers);
    for (uint32_t i = 0; i < count; i++)
        buffers[i] = allocate();
    for (uint32_t i = 0; i < count; i++) {
        lane.buffer = (float *)buffers[shuffled(i, count)] + 1;
        launch(&lane, NULL);
    }
    finish(&lane);
    for (uint32_t i = 0; i < count / 2; i++)
        ZE(zeMemFree(gpu.context, buffers[shuffled(i, count)]));
}

static void events(uint32_t count) {
    struct lane lane = lane_on(immediate_list());
    ze_event_handle_t *events = new_events(count);
    for (uint32_t i = 0; i < count; i++)
        launch(&lane, events[i]);
    finish(&lane);
    for (uint32_t i = 0; i < count; i++)
        ZE(zeEventHostSynchronize(events[shuffled(i, count)], UINT64_MAX));
    for (uint32_t i = 0; i < count / 2; i++)
        ZE(zeEventDestroy(events[shuffled(i, count)]));
}

// Each module has an equal share.
static void many_kernels(uint32_t count) {
    struct lane lane = {.list = immediate_list(), .buffer = allocate()};
    uint32_t share = count / spirv_count;
    const char **names = zeroed(share, sizeof *names);
    for (uint32_t i = 0; i < spirv_count; i++) {
        ze_module_handle_t module = load_module(&gpu, spirv_paths[i]);
        ZE(zeModuleGetKernelNames(module, &share, names));
        for (uint32_t j = 0; j < share; j++, kernels++) {
            lane.kernel = create_kernel(module, names[shuffled(j, share)]);
            launch(&lane, NULL);
        }
    }
    finish(&lane);
}

static void modules(uint32_t count) {
    struct lane lane = lane_on(immediate_list());
    for (; kernels < count; kernels++) {
        lane.kernel = load_kernel(&gpu, *spirv_paths);
        launch(&lane, NULL);
    }
    finish(&lane);
}

// The size is the file's.
static void large_module(uint32_t megabytes __attribute__((unused))) {
    struct lane lane = lane_on(immediate_list());
    append(&lane, NULL, 0, NULL);
    finish(&lane);
}

static void lists(uint32_t count) {
    struct lane lane = lane_on(NULL);
    ze_command_list_handle_t *lists = zeroed(count, sizeof *lists);
    for (uint32_t i = 0; i < count; i++) {
        lane.list = lists[i] = regular_list();
        append(&lane, NULL, 0, NULL);
        ZE(zeCommandListClose(lane.list));
    }
    replay(count, lists);
}

static void long_list(uint32_t count) {
    struct lane lane = lane_on(regular_list());
    for (uint32_t i = 0; i < count; i++)
        append(&lane, NULL, 0, NULL);
    ZE(zeCommandListClose(lane.list));
    replay(1, &lane.list);
}

static void immediate_lists(uint32_t count) {
    struct lane lane = lane_on(NULL);
    ze_command_list_handle_t *lists = zeroed(count, sizeof *lists);
    for (uint32_t i = 0; i < count; i++)
        lists[i] = immediate_list();
    for (uint32_t i = 0; i < count * LAUNCHES_A_LIST; i++) {
        lane.list = lists[i % count];
        append(&lane, NULL, 0, NULL);
        finish(&lane);
    }
}

static void backlog(uint32_t count) {
    struct lane lane = lane_on(immediate_list());
    ze_event_handle_t *gate = new_events(1);
    for (uint32_t i = 0; i < count; i++)
        append(&lane, NULL, 1, gate);
    ZE(zeEventHostSignal(*gate));
    finish(&lane);
}

static void *launching_thread(void *lane) {
    for (int i = 0; i < LAUNCHES_A_THREAD; i++)
        launch(lane, NULL);
    finish(lane);
    calls_of_threads += calls_made;
    return NULL;
}

static void *brief_thread(void *lane) {
    launch(lane, NULL);
    calls_of_threads += calls_made;
    return NULL;
}

static pthread_t start_thread(void *(*work)(void *), struct lane *lane) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, lane))
        fail("cannot start a thread");
    return thread;
}

static void threads(uint32_t count) {
    struct lane *lanes = zeroed(count, sizeof *lanes);
    pthread_t *threads = zeroed(count, sizeof *threads);
    for (uint32_t i = 0; i < count; i++)
        lanes[i] = lane_on(immediate_list());
    for (uint32_t i = 0; i < count; i++)
        threads[i] = start_thread(launching_thread, &lanes[i]);
    for (uint32_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void brief_threads(uint32_t count) {
    struct lane lane = lane_on(immediate_list());
    for (uint32_t i = 0; i < count; i++)
        pthread_join(start_thread(brief_thread, &lane), NULL);
    finish(&lane);
}

static const struct {
    const char *name;
    void (*run)(uint32_t size);
} SHAPES[] = {
    {"chains", chains},
    {"waits", waits},
    {"allocations", allocations},
    {"events", events},
    {"kernels", many_kernels},
    {"modules", modules},
    {"module", large_module},
    {"lists", lists},
    {"long-list", long_list},
    {"immediate-lists", immediate_lists},
    {"backlog", backlog},
    {"threads", threads},
    {"brief-threads", brief_threads},
};

int main(int argc, char **argv) {
    enum { FIRST_SPIRV = 5 };
    if (argc <= FIRST_SPIRV)
        fail("usage: wide VARIANT SHAPE SIZE unchanged|changed SPIRV...");
    const char *names[LENGTH(SHAPES) + 1] = {NULL};
    for (size_t i = 0; i < LENGTH(SHAPES); i++)
        names[i] = SHAPES[i].name;
    int shape = parse_choice(argv[2], names);
    uint32_t size = parse_count(argv[3]);
    spirv_paths = argv + FIRST_SPIRV;
    spirv_count = argc - FIRST_SPIRV;
    changed = parse_choice(argv[4], (const char *[]){"unchanged", "changed", NULL});

    gpu = open_gpu(parse_variant(argv[1]));
    SHAPES[shape].run(size);
    printf("{\"calls\": %" PRIu64 ", \"launches\": %" PRIu64 ", \"markers\": %" PRIu64
           ", \"kernels\": %" PRIu64 ", \"simulation_ns\": %f}\n",
           calls_made + calls_of_threads, (uint64_t)launches, (uint64_t)markers, (uint64_t)kernels,
           waiting_ns + simulation_cpu_ns());
}
