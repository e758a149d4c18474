// Queues, lists and graphs.
#include "fixture.hpp"

// Some versions of Intel's header hide the specification's result behind that of their own functions.
#undef ZE_RESULT_QUERY_TRUE
constexpr uint32_t QUERY_TRUE_EXP = 0x7fff0000;

SCENARIO(gate) {
    Event gate = new_event(), passed = new_event();
    uint32_t *value = shared(1);
    List held = regular();
    launch(held, increment(value), passed, gate);
    OK(zeCommandListClose(held));
    auto queue = new_queue();
    ze_fence_desc_t desc = {ZE_STRUCTURE_TYPE_FENCE_DESC};
    ze_fence_handle_t fence;
    OK(zeFenceCreate(queue, &desc, &fence));
    OK(zeCommandQueueExecuteCommandLists(queue, 1, &held, fence));

    launch(synchronous(), increment(value));
    GIVES(NOT_READY, zeEventHostSynchronize(passed, 1000));
    GIVES(NOT_READY, zeFenceHostSynchronize(fence, 1000));
    GIVES(NOT_READY, zeCommandQueueSynchronize(queue, 0));
    CHECK(*value == 1);
    OK(zeEventHostSignal(gate));
    OK(zeFenceHostSynchronize(fence, FOREVER));
    CHECK(*value == 2);
    OK(zeFenceReset(fence));
    GIVES(NOT_READY, zeFenceQueryStatus(fence));
}

SCENARIO(order) {
    Kernel kernel = new_kernel("k ns=10000");
    for (uint32_t flags : {0u, IN_ORDER}) {
        Event gate = new_event();
        List list = immediate(queue_desc(flags));
        launch(list, kernel, nullptr, gate);
        launch(list, kernel);
        OK(zeCommandListAppendBarrier(list, nullptr, 0, nullptr));
        OK(zeEventHostSignal(gate));
        OK(zeDeviceSynchronize(devices[0]));
    }
}

SCENARIO(replay) {
    uint32_t *value = shared(1);
    List list = regular(ZE_COMMAND_LIST_FLAG_EXP_CLONEABLE), clone, runner = immediate();
    launch(list, increment(value));
    close_and_run(list);
    OK(zeCommandListCreateCloneExp(list, &clone));
    OK(zeCommandListReset(list));
    launch(list, new_kernel("other"));
    close_and_run(list);
    Event done = new_event(TIMESTAMPS);
    List both[] = {clone, list};
    OK(zeCommandListImmediateAppendCommandListsExp(runner, 2, both, done, 0, nullptr));
    OK(zeCommandListImmediateAppendCommandListsWithParameters(runner, 1, both, nullptr, nullptr, 0, nullptr));
    OK(zeCommandListHostSynchronize(runner, FOREVER));
    CHECK(*value == 3);
    print_ticks(done);
}

SCENARIO(long_run) {
    constexpr uint32_t LAUNCHES = 5000;
    uint32_t *value = shared(1);
    Kernel kernel = increment(value);
    List list = immediate();
    Event gate = new_event();
    for (uint32_t index = 0; index < LAUNCHES; index++)
        launch(list, kernel, nullptr, index == LAUNCHES / 2 ? gate : nullptr);
    OK(zeEventHostSignal(gate));
    auto check = [](void *value) { CHECK((*static_cast<uint32_t *>(value))++ == LAUNCHES); };
    OK(zeCommandListAppendHostFunction(list, check, value, nullptr, nullptr, 0, nullptr));
    OK(zeCommandListHostSynchronize(list, FOREVER));
    CHECK(*value == LAUNCHES + 1);
}

SCENARIO(mutate) {
    List list = mutable_list();
    uint32_t *values = shared(8);
    Kernel kernels[] = {increment(shared(1)), new_kernel("iota uint* does=iota")};
    Event first = new_event(), second = new_event(), opened = new_event(), never = new_event();
    uint64_t id = next_id(list, kernels);
    launch(list, kernels[0], first, never);
    OK(zeCommandListClose(list));

    OK(zeCommandListUpdateMutableCommandKernelsExp(list, 1, &id, &kernels[1]));
    update(list, id, {2, 1, 1}, {3, 1, 1}, 1, &values);
    OK(zeCommandListUpdateMutableCommandSignalEventExp(list, id, second));
    OK(zeCommandListUpdateMutableCommandWaitEventsExp(list, id, 1, &opened));
    OK(zeEventHostSignal(opened));
    close_and_run(list);
    CHECK(values[1] == 1 && values[6] == 6 && values[7] == 0);
    GIVES(NOT_READY, zeEventQueryStatus(first));
    OK(zeEventQueryStatus(second));
}

SCENARIO(graphs) {
    uint32_t *value = shared(1), *copy = shared(1);
    List root = immediate(), fork = immediate(queue_desc(IN_ORDER, COPY));
    Event forked = new_event(), joined = new_event();
    auto record = [&] {
        launch(root, increment(value), forked);
        OK(zeCommandListAppendMemoryCopy(fork, copy, value, sizeof *value, joined, 1, &forked));
        GIVES(QUERY_TRUE, zeCommandListIsGraphCaptureEnabledExt(fork));
        CHECK(EXTENSION(zeCommandListIsGraphCaptureEnabledExp)(fork) == QUERY_TRUE_EXP);
        launch(root, increment(value), nullptr, joined);
    };
    ze_graph_handle_t graph;
    ze_executable_graph_handle_t ext, exp;
    OK(zeCommandListBeginGraphCaptureExt(root, nullptr));
    record();
    OK(zeCommandListEndGraphCaptureExt(root, nullptr, &graph));
    OK(zeGraphInstantiateExt(graph, nullptr, &ext));

    OK(EXTENSION(zeGraphCreateExp)(context, &graph, nullptr));
    OK(EXTENSION(zeCommandListBeginCaptureIntoGraphExp)(root, graph, nullptr));
    record();
    OK(EXTENSION(zeCommandListEndGraphCaptureExp)(root, nullptr, nullptr));
    OK(EXTENSION(zeCommandListInstantiateGraphExp)(graph, &exp, nullptr));
    OK(zeDeviceSynchronize(devices[0]));
    CHECK(*value == 0);

    OK(zeCommandListAppendGraphExt(root, ext, nullptr, nullptr, 0, nullptr));
    OK(zeCommandListAppendGraphExt(root, ext, nullptr, nullptr, 0, nullptr));
    OK(EXTENSION(zeCommandListAppendGraphExp)(root, exp, nullptr, nullptr, 0, nullptr));
    OK(zeCommandListHostSynchronize(root, FOREVER));
    CHECK(*value == 6 && *copy == 5);

    OK(zeCommandListBeginGraphCaptureExt(root, nullptr));
    OK(zeCommandListAppendSignalEvent(root, forked));
    OK(zeCommandListAppendWaitOnEvents(fork, 1, &forked));
    GIVES(ERROR_GRAPH_UNJOINED_FORKS, zeCommandListEndGraphCaptureExt(root, nullptr, &graph));
}

SCENARIO(introspection) {
    ze_device_handle_t tiles[2], device;
    uint32_t count = 2, number;
    OK(zeDeviceGetSubDevices(devices[1], &count, tiles));
    auto desc = queue_desc(IN_ORDER, COPY);
    desc.index = 1;
    List list = immediate(desc, tiles[1]);
    OK(zeCommandListGetDeviceHandle(list, &device));
    CHECK(device == tiles[1]);
    OK(zeDeviceGetRootDevice(device, &device));
    CHECK(device == devices[1]);
    CHECK(!zeCommandListGetOrdinal(list, &number) && number == COPY);
    CHECK(!EXTENSION(zeCommandListImmediateGetIndex)(list, &number) && number == 1);
    CHECK(!zeCommandListImmediateGetFlags(list, &number) && number == IN_ORDER);
    ze_event_pool_handle_t pool;
    OK(zeEventGetEventPool(new_event(TIMESTAMPS), &pool));
    CHECK(!zeEventPoolGetFlags(pool, &number) && number == TIMESTAMPS);
    ze_memory_allocation_properties_t memory = {ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
    OK(zeMemGetAllocProperties(zeDriverGetDefaultContext(driver), shared(2) + 1, &memory, &device));
    CHECK(memory.type == ZE_MEMORY_TYPE_SHARED && device == devices[0]);

    OK(zesInit(0));
    zes_driver_handle_t sysman;
    OK(zesDriverGet(&(count = 1), &sysman));
    OK(zesDeviceGet(sysman, &(count = 2), tiles));
    zes_device_properties_t properties = {ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    OK(zesDeviceGetProperties(tiles[1], &properties));
    CHECK(properties.numSubdevices == 2);
}
