// Each kind of command, with each kind of event, on each kind of list.
#include <functional>

#include "work.hpp"

using Append = std::function<void(List, Event)>;

// Appends a command with each kind of event that the list takes, and waits.
static void with_each_event(bool is_immediate, bool is_in_order, const Append &append) {
    List list = is_immediate ? immediate(queue_desc(is_in_order ? IN_ORDER : 0))
                             : regular(is_in_order ? LIST_IN_ORDER : 0);
    std::vector<Event> events;
    for (EventKind kind : EVENT_KINDS)
        if (is_in_order || !kind.is_counter_based())
            append(list, events.emplace_back(event_of(kind)));
    is_immediate ? await(list) : close_and_run(list);
    for (Event event : events)
        if (event)
            OK(zeEventQueryStatus(event));
    OK(zeCommandListDestroy(list));
}

static void in_every_way(const std::vector<Append> &appends) {
    for (const Append &append : appends)
        for (bool is_immediate : {true, false})
            for (bool is_in_order : {true, false})
                with_each_event(is_immediate, is_in_order, append);
}

SCENARIO(every_launch) {
    Kernel kernel = named();
    uint32_t *values = host(1), *one = host(1), launches = 0;
    *one = 1;
    void *arguments[] = {&values};
    auto shape = [&] {
        auto groups = host<ze_group_count_t>(1);
        launches++;
        *groups = {1 + launches % 7, 1 + launches % 2, 1 + launches % 3};
        return groups;
    };
    in_every_way({
        [&](List list, Event event) {
            OK(zeCommandListAppendLaunchKernel(list, kernel, shape(), event, 0, nullptr));
        },
        [&](List list, Event event) {
            OK(zeCommandListAppendLaunchCooperativeKernel(list, kernel, shape(), event, 0, nullptr));
        },
        [&](List list, Event event) {
            OK(zeCommandListAppendLaunchKernelWithParameters(list, kernel, shape(), nullptr, event, 0,
                                                             nullptr));
        },
        [&](List list, Event event) {
            OK(zeCommandListAppendLaunchKernelWithArguments(list, kernel, *shape(), {4, 2, 2}, arguments,
                                                            nullptr, event, 0, nullptr));
        },
        [&](List list, Event event) {
            OK(zeCommandListAppendLaunchKernelIndirect(list, kernel, shape(), event, 0, nullptr));
        },
    });
}

SCENARIO(multiple_launches) {
    Kernel kernels[] = {named("alpha"), named("beta")};
    uint32_t *count = host(1);
    auto groups = host<ze_group_count_t>(2);
    *count = 2, groups[0] = {3, 1, 1}, groups[1] = {5, 1, 1};
    in_every_way({[&](List list, Event event) {
        OK(zeCommandListAppendLaunchMultipleKernelsIndirect(list, 2, kernels, count, groups, event, 0,
                                                            nullptr));
    }});
}

SCENARIO(every_transfer) {
    constexpr uint32_t SIDE = 64, BYTES = SIDE * SIDE;
    ze_device_mem_alloc_desc_t desc = {ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    void *near = host<char>(BYTES), *far;
    OK(zeMemAllocDevice(context, &desc, BYTES, 0, devices[0], &far));
    ze_copy_region_t region = {0, 0, 0, SIDE / 2, SIDE / 4, 1};
    size_t bytes = BYTES;
    in_every_way({
        [&](List list, Event event) {
            OK(zeCommandListAppendMemoryCopy(list, far, near, BYTES, event, 0, nullptr));
        },
        [&](List list, Event event) {
            OK(zeCommandListAppendMemoryCopyFromContext(list, near, context, far, SIDE, event, 0, nullptr));
        },
        [&](List list, Event event) {
            OK(zeCommandListAppendMemoryCopyRegion(list, near, &region, SIDE, BYTES, far, &region, SIDE,
                                                   BYTES, event, 0, nullptr));
        },
        [&](List list, Event event) {
            OK(zeCommandListAppendMemoryFill(list, far, "fill", 4, BYTES, event, 0, nullptr));
        },
        barrier,
        [&](List list, Event event) {
            const void *range = far;
            OK(zeCommandListAppendMemoryRangesBarrier(list, 1, &bytes, &range, event, 0, nullptr));
        },
    });
}

SCENARIO(images) {
    ze_image_desc_t desc = {ZE_STRUCTURE_TYPE_IMAGE_DESC, nullptr, 0, ZE_IMAGE_TYPE_2D};
    desc.format.layout = ZE_IMAGE_FORMAT_LAYOUT_32, desc.width = 8, desc.height = 4, desc.depth = 1;
    ze_image_handle_t first, second;
    OK(zeImageCreate(context, devices[0], &desc, &first));
    OK(zeImageCreate(context, devices[0], &desc, &second));
    uint32_t *pixels = host(desc.width * desc.height), pitch = desc.width * sizeof *pixels;
    ze_image_region_t part = {0, 0, 0, 4, 2, 1};
    with_each_event(true, true, [&](List list, Event event) {
        OK(zeCommandListAppendImageCopyFromMemory(list, first, pixels, nullptr, event, 0, nullptr));
    });
    List list = immediate();
    OK(zeCommandListAppendImageCopy(list, second, first, nullptr, 0, nullptr));
    OK(zeCommandListAppendImageCopyRegion(list, second, first, &part, &part, nullptr, 0, nullptr));
    OK(zeCommandListAppendImageCopyToMemory(list, pixels, second, &part, nullptr, 0, nullptr));
    OK(zeCommandListAppendImageCopyToMemoryExt(list, pixels, second, &part, pitch, 0, nullptr, 0, nullptr));
    OK(zeCommandListAppendImageCopyFromMemoryExt(list, first, pixels, &part, pitch, 0, nullptr, 0, nullptr));
    await(list);
}

// A copy on a copy engine, then two kernels at once that wait for it, then the host's wait.
SCENARIO(pipeline) {
    constexpr size_t BYTES = 80000;
    ze_device_mem_alloc_desc_t desc = {ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    void *near = host<char>(BYTES), *far;
    OK(zeMemAllocDevice(context, &desc, BYTES, 0, devices[0], &far));
    List copier = immediate(queue_desc(IN_ORDER, COPY)), computer = immediate(queue_desc());
    Event copied = event_of(PLAIN), first = event_of(PLAIN), second = event_of(STAMPED);
    Gate gate;
    OK(zeCommandListAppendMemoryCopy(copier, far, near, BYTES, copied, 1, &gate.event));
    run(computer, named("alpha"), 100, first, copied);
    run(computer, named("beta"), 150, second, copied);
    gate.open();
    await(first);
    await(second);
    OK(zeMemFree(context, far));
}

SCENARIO(refused_append) {
    List list = immediate(queue_desc(IN_ORDER, COPY));
    GIVES(ERROR_INVALID_COMMAND_LIST_TYPE,
          zeCommandListAppendLaunchKernel(list, named("beta"), &ONE_GROUP, nullptr, 0, nullptr));
    run(synchronous(), named("alpha"), 1);
}
