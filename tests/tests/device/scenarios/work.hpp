// Kernels, events and gates that work on the software driver and, when SPIRV names a module, on Intel's.
#pragma once

#include <ctime>
#include <fstream>
#include <iterator>
#include <thread>
#include <vector>

#include "fixture.hpp"

using Queue = ze_command_queue_handle_t;

constexpr uint32_t HOST_VISIBLE = ZE_EVENT_POOL_FLAG_HOST_VISIBLE;
constexpr uint32_t LIST_IN_ORDER = ZE_COMMAND_LIST_FLAG_IN_ORDER;
// No built-in kernel of Intel's driver has groups of this depth, so the log tells ours apart.
constexpr ze_group_size_t GROUP_SIZE = {2, 1, 2};

inline const char *const spirv_path = getenv("SPIRV");

inline uint64_t now_ns() {
    timespec time;
    clock_gettime(CLOCK_MONOTONIC_RAW, &time);
    return uint64_t(time.tv_sec) * 1000000000 + time.tv_nsec;
}

template <typename T = uint32_t> T *host(size_t count, ze_context_handle_t owner = context) {
    ze_host_mem_alloc_desc_t desc = {ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    void *memory;
    OK(zeMemAllocHost(owner, &desc, count * sizeof(T), 0, &memory));
    return static_cast<T *>(memset(memory, 0, count * sizeof(T)));
}

inline ze_module_handle_t counting_module(ze_context_handle_t owner, ze_device_handle_t device) {
    auto desc = module_desc("alpha uint* does=increment\nbeta uint* does=increment\n"
                            "gamma uint* does=increment\ndelta uint* does=increment\n"
                            "epsilon uint* does=increment");
    std::vector<uint8_t> code;
    if (spirv_path) {
        std::ifstream file(spirv_path, std::ios::binary);
        code.assign(std::istreambuf_iterator<char>(file), {});
        desc.format = ZE_MODULE_FORMAT_IL_SPIRV, desc.inputSize = code.size(),
        desc.pInputModule = code.data();
    }
    ze_module_handle_t module;
    OK(zeModuleCreate(owner, device, &desc, &module, nullptr));
    return module;
}

inline Kernel kernel_of(ze_module_handle_t module, const char *name, uint32_t *values) {
    ze_kernel_desc_t desc = {ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0, name};
    Kernel kernel;
    OK(zeKernelCreate(module, &desc, &kernel));
    OK(zeKernelSetGroupSize(kernel, GROUP_SIZE.groupSizeX, GROUP_SIZE.groupSizeY, GROUP_SIZE.groupSizeZ));
    OK(zeKernelSetArgumentValue(kernel, 0, sizeof values, &values));
    return kernel;
}

inline Kernel named(const char *name = "alpha") {
    static auto module = counting_module(context, devices[0]);
    return kernel_of(module, name, host(1));
}

// The number of groups sets a launch's time, and tells it from the others.
inline void run(List list, Kernel kernel, uint32_t groups, Event signal = nullptr, Event wait = nullptr) {
    ze_group_count_t count = {groups, 1, 1};
    OK(zeCommandListAppendLaunchKernel(list, kernel, &count, signal, wait != nullptr,
                                       wait ? &wait : nullptr));
}

inline void barrier(List list, Event signal = nullptr) {
    OK(zeCommandListAppendBarrier(list, signal, 0, nullptr));
}

inline void await(Event event) {
    OK(zeEventHostSynchronize(event, FOREVER));
}

inline void await(List list) {
    OK(zeCommandListHostSynchronize(list, FOREVER));
}

inline void await(Queue queue) {
    OK(zeCommandQueueSynchronize(queue, FOREVER));
}

inline void execute(Queue queue, List list, ze_fence_handle_t fence = nullptr) {
    OK(zeCommandQueueExecuteCommandLists(queue, 1, &list, fence));
}

inline ze_fence_handle_t new_fence(Queue queue) {
    ze_fence_desc_t desc = {ZE_STRUCTURE_TYPE_FENCE_DESC};
    ze_fence_handle_t fence;
    OK(zeFenceCreate(queue, &desc, &fence));
    return fence;
}

// Prints the program's own view of a launch's time, for the test to hold against the driver's log.
inline void print_own_ticks(Event event, uint32_t groups) {
    auto ticks = ticks_of(event);
    printf("ticks %u %lu %lu\n", groups, ticks.kernelStart, ticks.kernelEnd);
}

enum class Route { NONE, POOL, IPC_POOL, COUNTER_POOL, COUNTER_INTEL, COUNTER_CORE };

struct EventKind {
    Route route;
    bool has_timestamps;

    bool is_counter_based() const {
        return route >= Route::COUNTER_POOL;
    }

    // One that is a pool's takes its timestamps with it.
    bool may_be_destroyed_in_flight() const {
        return is_counter_based() && !(route == Route::COUNTER_POOL && has_timestamps);
    }
};

constexpr EventKind PLAIN = {Route::POOL, false}, STAMPED = {Route::POOL, true};
constexpr EventKind EVENT_KINDS[] = {
    {Route::NONE, false},
    PLAIN,
    STAMPED,
    {Route::IPC_POOL, false},
    {Route::COUNTER_POOL, false},
    {Route::COUNTER_POOL, true},
    {Route::COUNTER_INTEL, false},
    {Route::COUNTER_INTEL, true},
    {Route::COUNTER_CORE, false},
    {Route::COUNTER_CORE, true},
};

// Any list may signal it. Its pool, if it has one, is added to `pools`.
inline Event event_of(EventKind kind, ze_context_handle_t owner = context,
                      ze_device_handle_t device = devices[0],
                      std::vector<ze_event_pool_handle_t> *pools = nullptr) {
    constexpr uint32_t ANY_LIST =
        ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE | ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE;
    uint32_t flags = ANY_LIST | ZE_EVENT_COUNTER_BASED_FLAG_HOST_VISIBLE |
                     (kind.has_timestamps ? ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP : 0);
    Event event = nullptr;
    if (kind.route == Route::COUNTER_INTEL) {
        zex_counter_based_event_desc_t desc = {ZEX_STRUCTURE_COUNTER_BASED_EVENT_DESC, nullptr, flags};
        OK(EXTENSION(zexCounterBasedEventCreate2)(owner, device, &desc, &event));
    } else if (kind.route == Route::COUNTER_CORE) {
        ze_event_counter_based_desc_t desc = {ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_DESC, nullptr, flags};
        OK(zeEventCounterBasedCreate(owner, device, &desc, &event));
    } else if (kind.route != Route::NONE) {
        ze_event_pool_counter_based_exp_desc_t counts = {ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC,
                                                         nullptr, ANY_LIST};
        flags = HOST_VISIBLE | (kind.has_timestamps ? TIMESTAMPS : 0) |
                (kind.route == Route::IPC_POOL ? ZE_EVENT_POOL_FLAG_IPC : 0);
        ze_event_pool_desc_t desc = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                     kind.is_counter_based() ? &counts : nullptr, flags, 1};
        ze_event_pool_handle_t pool;
        OK(zeEventPoolCreate(owner, &desc, 0, nullptr, &pool));
        if (pools)
            pools->push_back(pool);
        event = event_in(pool);
    }
    return event;
}

// Holds work back until the host opens it, so a call that waits for that work meanwhile never returns.
// Some waits of Intel's driver give up after five seconds instead, which `open` notices.
struct Gate {
    static constexpr uint64_t DRIVER_PATIENCE_NS = 5000000000;
    Event event = event_of(PLAIN);
    uint64_t closed_ns = now_ns();

    void hold(List list) {
        OK(zeCommandListAppendWaitOnEvents(list, 1, &event));
    }

    void hold(Queue queue) {
        List list = regular();
        hold(list);
        OK(zeCommandListClose(list));
        execute(queue, list);
    }

    void open() {
        CHECK(now_ns() - closed_ns < DRIVER_PATIENCE_NS);
        OK(zeEventHostSignal(event));
    }
};
