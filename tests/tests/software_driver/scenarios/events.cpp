// Events and clocks.
#include <ctime>

#include "fixture.hpp"

SCENARIO(timestamps) {
    Event event = new_event(TIMESTAMPS);
    OK(zeEventHostSignal(event));
    CHECK(ticks_of(event).kernelStart == 2 && ticks_of(event).kernelEnd == 2);
    OK(zeEventHostReset(event));
    List list = regular();
    auto queried = shared<ze_kernel_timestamp_result_t>(1);
    OK(zeCommandListAppendEventReset(list, event));
    launch(list, new_kernel("k ns=100000 group_ns=0"), event);
    OK(zeCommandListAppendQueryKernelTimestamps(list, 1, &event, queried, nullptr, nullptr, 1, &event));
    for (int run = 0; run < 2; run++) {
        close_and_run(list);
        print_ticks(event);
        CHECK(queried->global.kernelEnd == ticks_of(event).kernelEnd);
    }
}

SCENARIO(clocks) {
    ze_device_properties_t plain = {ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    ze_device_properties_t hertz = {ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2};
    OK(zeDeviceGetProperties(devices[0], &plain));
    OK(zeDeviceGetProperties(devices[0], &hertz));
    printf("%lu %lu %u %u", plain.timerResolution, hertz.timerResolution, plain.timestampValidBits,
           plain.kernelTimestampValidBits);
    auto now = [] {
        timespec time;
        clock_gettime(CLOCK_MONOTONIC_RAW, &time);
        return uint64_t(time.tv_sec) * 1000000000 + time.tv_nsec;
    };
    uint64_t before = now(), host, first, last, *written = shared<uint64_t>(1);
    OK(zeDeviceGetGlobalTimestamps(devices[0], &host, &first));
    CHECK(before <= host && host <= now());
    OK(zeCommandListAppendWriteGlobalTimestamp(synchronous(), written, nullptr, 0, nullptr));
    OK(zeDeviceGetGlobalTimestamps(devices[0], &host, &last));
    CHECK(first < *written && *written <= last);
}

SCENARIO(counter_based) {
    ze_event_pool_counter_based_exp_desc_t in_pool = {ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC};
    zex_counter_based_event_desc_t intel = {ZEX_STRUCTURE_COUNTER_BASED_EVENT_DESC, nullptr,
                                            ZEX_COUNTER_BASED_EVENT_FLAG_KERNEL_TIMESTAMP};
    ze_event_counter_based_desc_t core = {ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_DESC, nullptr,
                                          ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP};
    Event events[3] = {event_in(new_pool(TIMESTAMPS, &in_pool))};
    OK(EXTENSION(zexCounterBasedEventCreate2)(context, devices[0], &intel, &events[1]));
    OK(zeEventCounterBasedCreate(context, devices[0], &core, &events[2]));
    for (Event event : events) {
        OK(zeEventQueryStatus(event));
        GIVES(ERROR_UNSUPPORTED_FEATURE, zeEventHostReset(event));
        GIVES(ERROR_INVALID_ARGUMENT, zeCommandListAppendSignalEvent(immediate(queue_desc()), event));
        Event gate = new_event();
        List follower = immediate();
        launch(immediate(), new_kernel("held"), event, gate);
        launch(follower, new_kernel("follower"), nullptr, event);
        GIVES(NOT_READY, zeEventQueryStatus(event));
        launch(immediate(), new_kernel("latest"), event);
        print_ticks(event);
        GIVES(NOT_READY, zeCommandListHostSynchronize(follower, 1000));
        OK(zeEventDestroy(event));
        OK(zeEventHostSignal(gate));
        OK(zeCommandListHostSynchronize(follower, FOREVER));
    }

    core.flags = ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE;
    OK(zeEventCounterBasedCreate(context, devices[0], &core, events));
    List list = regular(ZE_COMMAND_LIST_FLAG_IN_ORDER);
    Event gate = new_event();
    OK(zeCommandListAppendBarrier(list, events[0], 1, &gate));
    OK(zeCommandListClose(list));
    for (int run = 0; run < 2; run++) {
        OK(zeCommandQueueExecuteCommandLists(new_queue(), 1, &list, nullptr));
        GIVES(NOT_READY, zeEventQueryStatus(events[0]));
        OK(zeEventHostSignal(gate));
        OK(zeEventHostSynchronize(events[0], FOREVER));
        OK(zeEventHostReset(gate));
    }
}

SCENARIO(ipc) {
    auto pool = new_pool(ZE_EVENT_POOL_FLAG_IPC | TIMESTAMPS);
    ze_ipc_event_pool_handle_t handle;
    ze_event_pool_handle_t opened;
    OK(zeEventPoolGetIpcHandle(pool, &handle));
    OK(zeEventPoolOpenIpcHandle(context, handle, &opened));
    Event seen = event_in(opened);
    GIVES(NOT_READY, zeEventQueryStatus(seen));
    launch(immediate(), new_kernel("k"), event_in(pool));
    OK(zeEventHostSynchronize(seen, FOREVER));
    OK(zeEventDestroy(seen));
    OK(zeEventPoolCloseIpcHandle(opened));
}
