// A context on the software driver, and short ways to make objects in it.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

#include "all_headers.hpp"

#define CHECK(...) ((__VA_ARGS__) ? void() : fail(__LINE__, __FILE__, #__VA_ARGS__))
#define GIVES(result, ...) CHECK((__VA_ARGS__) == ZE_RESULT_##result)
#define OK(...) GIVES(SUCCESS, __VA_ARGS__)
#define EXTENSION(name) extension<decltype(name)>(#name)
#define SCENARIO(name)                                                                                       \
    static void name();                                                                                      \
    static const bool name##_is_listed = scenarios.emplace(#name, name).second;                              \
    static void name()

using Event = ze_event_handle_t;
using List = ze_command_list_handle_t;
using Kernel = ze_kernel_handle_t;

constexpr uint64_t FOREVER = UINT64_MAX;
constexpr uint32_t COMPUTE = 0, COPY = 1;
constexpr uint32_t TIMESTAMPS = ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
constexpr uint32_t IN_ORDER = ZE_COMMAND_QUEUE_FLAG_IN_ORDER;
constexpr ze_group_count_t ONE_GROUP = {1, 1, 1};

inline std::map<std::string, void (*)()> scenarios;
inline ze_driver_handle_t driver;
inline ze_device_handle_t devices[2];
inline ze_context_handle_t context;

[[noreturn]] inline void fail(int line, const char *file, const char *check) {
    fprintf(stderr, "%s:%d: %s\n", file, line, check);
    _Exit(1);
}

template <typename Function> Function *extension(const char *name) {
    void *address;
    OK(zeDriverGetExtensionFunctionAddress(driver, name, &address));
    return reinterpret_cast<Function *>(address);
}

template <typename T = uint32_t> T *shared(size_t count) {
    ze_device_mem_alloc_desc_t device = {ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    ze_host_mem_alloc_desc_t host = {ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    void *memory;
    OK(zeMemAllocShared(context, &device, &host, count * sizeof(T), 0, devices[0], &memory));
    return static_cast<T *>(memory);
}

inline ze_command_queue_desc_t queue_desc(uint32_t flags = 0, uint32_t ordinal = COMPUTE) {
    return {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, nullptr, ordinal, 0, flags};
}

inline List immediate(ze_command_queue_desc_t desc = queue_desc(IN_ORDER),
                      ze_device_handle_t device = devices[0]) {
    List list;
    OK(zeCommandListCreateImmediate(context, device, &desc, &list));
    return list;
}

inline List synchronous() {
    auto desc = queue_desc();
    desc.mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
    return immediate(desc);
}

inline List regular(uint32_t flags = 0, const void *next = nullptr) {
    ze_command_list_desc_t desc = {ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, next, COMPUTE, flags};
    List list;
    OK(zeCommandListCreate(context, devices[0], &desc, &list));
    return list;
}

inline List mutable_list(uint32_t flags = 0) {
    ze_mutable_command_list_exp_desc_t is_mutable = {ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_DESC};
    return regular(flags, &is_mutable);
}

// The id of the list's next command, of which all but the kernel can be changed.
inline uint64_t next_id(List list) {
    ze_mutable_command_id_exp_desc_t desc = {ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_ID_EXP_DESC};
    uint64_t id;
    OK(zeCommandListGetNextCommandIdExp(list, &desc, &id));
    return id;
}

// Likewise, and the kernel can be either of these.
inline uint64_t next_id(List list, Kernel (&kernels)[2]) {
    constexpr uint32_t EVERY_PART = 0x7f;
    ze_mutable_command_id_exp_desc_t desc = {ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_ID_EXP_DESC, nullptr,
                                             EVERY_PART};
    uint64_t id;
    OK(zeCommandListGetNextCommandIdWithKernelsExp(list, &desc, 2, kernels, &id));
    return id;
}

// Changes a mutable command's shape, its offset in x unless that is 0, and its first argument if one is
// given.
template <typename T = int>
void update(List list, uint64_t id, ze_group_count_t groups, ze_group_size_t group, uint32_t offset_x,
            const T *first = nullptr) {
    ze_mutable_group_count_exp_desc_t count = {ZE_STRUCTURE_TYPE_MUTABLE_GROUP_COUNT_EXP_DESC, nullptr, id,
                                               &groups};
    auto [x, y, z] = group;
    ze_mutable_group_size_exp_desc_t size = {
        ZE_STRUCTURE_TYPE_MUTABLE_GROUP_SIZE_EXP_DESC, &count, id, x, y, z};
    ze_mutable_commands_exp_desc_t changes = {ZE_STRUCTURE_TYPE_MUTABLE_COMMANDS_EXP_DESC, &size};
    ze_mutable_global_offset_exp_desc_t offset = {ZE_STRUCTURE_TYPE_MUTABLE_GLOBAL_OFFSET_EXP_DESC,
                                                  changes.pNext, id, offset_x};
    if (offset_x)
        changes.pNext = &offset;
    ze_mutable_kernel_argument_exp_desc_t argument = {
        ZE_STRUCTURE_TYPE_MUTABLE_KERNEL_ARGUMENT_EXP_DESC, changes.pNext, id, 0, sizeof(T), first};
    if (first)
        changes.pNext = &argument;
    OK(zeCommandListUpdateMutableCommandsExp(list, &changes));
}

inline ze_command_queue_handle_t new_queue() {
    auto desc = queue_desc();
    ze_command_queue_handle_t queue;
    OK(zeCommandQueueCreate(context, devices[0], &desc, &queue));
    return queue;
}

inline void close_and_run(List list) {
    static auto queue = new_queue();
    OK(zeCommandListClose(list));
    OK(zeCommandQueueExecuteCommandLists(queue, 1, &list, nullptr));
    OK(zeCommandQueueSynchronize(queue, FOREVER));
}

inline ze_event_pool_handle_t new_pool(uint32_t flags, const void *next = nullptr) {
    ze_event_pool_desc_t desc = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, next, flags, 1};
    ze_event_pool_handle_t pool;
    OK(zeEventPoolCreate(context, &desc, 0, nullptr, &pool));
    return pool;
}

inline Event event_in(ze_event_pool_handle_t pool) {
    ze_event_desc_t desc = {ZE_STRUCTURE_TYPE_EVENT_DESC};
    Event event;
    OK(zeEventCreate(pool, &desc, &event));
    return event;
}

inline Event new_event(uint32_t flags = 0) {
    return event_in(new_pool(flags));
}

inline ze_kernel_timestamp_data_t ticks_of(Event event) {
    ze_kernel_timestamp_result_t result;
    OK(zeEventQueryKernelTimestamp(event, &result));
    return result.global;
}

inline ze_module_desc_t module_desc(const char *text, const char *options = nullptr) {
    auto bytes = reinterpret_cast<const uint8_t *>(text);
    return {ZE_STRUCTURE_TYPE_MODULE_DESC, nullptr, ZE_MODULE_FORMAT_NATIVE, strlen(text), bytes, options};
}

// The first kernel of a module.
inline Kernel new_kernel(const char *text, const char *options = nullptr) {
    auto source = module_desc(text, options);
    ze_module_handle_t module;
    OK(zeModuleCreate(context, devices[0], &source, &module, nullptr));
    ze_kernel_desc_t desc = {ZE_STRUCTURE_TYPE_KERNEL_DESC};
    uint32_t count = 1;
    OK(zeModuleGetKernelNames(module, &count, &desc.pKernelName));
    Kernel kernel;
    OK(zeKernelCreate(module, &desc, &kernel));
    return kernel;
}

inline Kernel increment(uint32_t *values) {
    Kernel kernel = new_kernel("increment uint* does=increment");
    OK(zeKernelSetArgumentValue(kernel, 0, sizeof values, &values));
    return kernel;
}

inline void launch(List list, Kernel kernel, Event signal = nullptr, Event wait = nullptr) {
    OK(zeCommandListAppendLaunchKernel(list, kernel, &ONE_GROUP, signal, wait != nullptr, &wait));
}

// Prints the timestamps of an event, for the test to hold against the log.
inline void print_ticks(Event event) {
    OK(zeEventHostSynchronize(event, FOREVER));
    printf("%lu %lu\n", ticks_of(event).kernelStart, ticks_of(event).kernelEnd);
}
