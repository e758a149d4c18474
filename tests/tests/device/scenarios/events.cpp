// Events that are used again, reset, destroyed and asked about.
#include "work.hpp"

SCENARIO(counter_reused) {
    Kernel kernel = named();
    for (EventKind kind : EVENT_KINDS) {
        if (!kind.is_counter_based())
            continue;
        List list = immediate();
        Event event = event_of(kind);
        Gate gate;
        gate.hold(list);
        for (uint32_t groups : {1, 10, 100})
            run(list, kernel, groups, event);
        gate.open();
        await(event);
        printf("finished 100 %lu\n", now_ns());
        if (kind.has_timestamps)
            print_own_ticks(event, 100);
    }
}

// A regular list has the event built in, so nothing can stand in for it.
SCENARIO(counter_reused_after_a_list_named_it) {
    Kernel kernel = named();
    List list = immediate(), waiter = regular(LIST_IN_ORDER);
    Event event = event_of({Route::COUNTER_CORE, true});
    run(list, kernel, 2, event);
    run(waiter, kernel, 3, nullptr, event);
    close_and_run(waiter);
    Gate gate;
    gate.hold(list);
    for (uint32_t groups : {1, 10, 100})
        run(list, kernel, groups, event);
    gate.open();
    await(list);
    print_own_ticks(event, 100);
}

// The layer sees calls that give it the chance to look at work that is held back.
SCENARIO(polled_behind_a_gate) {
    Kernel kernel = named();
    for (EventKind kind : EVENT_KINDS) {
        for (uint32_t order : {IN_ORDER, 0u}) {
            if (!order && kind.is_counter_based())
                continue;
            List list = immediate(queue_desc(order));
            Event event = event_of(kind), before = event_of(PLAIN);
            run(list, kernel, 1, before);
            Gate gate;
            run(list, kernel, 2, event, gate.event);
            for (int launch = 0; launch < 70; launch++)
                run(list, kernel, 3);
            await(before);
            // Untraced too, Intel's driver blocks in a query of an unfinished timestamp event.
            if (event && !kind.has_timestamps)
                GIVES(NOT_READY, zeEventQueryStatus(event));
            if (event)
                GIVES(NOT_READY, zeEventHostSynchronize(event, 0));
            GIVES(NOT_READY, zeCommandListHostSynchronize(list, 0));
            OK(zeEventHostReset(before));
            OK(zeEventDestroy(before));
            gate.open();
            await(list);
            OK(zeCommandListDestroy(list));
        }
    }
}

static void signal_reset_signal(List list, Event event) {
    static Kernel first = named("alpha"), second = named("beta");
    run(list, first, 5, event);
    barrier(list);
    OK(zeCommandListAppendEventReset(list, event));
    barrier(list);
    run(list, second, 9, event);
}

static void reset_by_the_device(EventKind kind, bool is_in_order) {
    Event event = event_of(kind);
    List list = immediate(queue_desc(is_in_order ? IN_ORDER : 0));
    Gate gate;
    gate.hold(list);
    signal_reset_signal(list, event);
    gate.open();
    await(list);
    OK(zeEventHostReset(event));

    list = regular(is_in_order ? LIST_IN_ORDER : 0);
    signal_reset_signal(list, event);
    close_and_run(list);
    OK(zeEventQueryStatus(event));
    if (kind.has_timestamps)
        print_own_ticks(event, 9);
}

SCENARIO(device_reset) {
    named();
    for (EventKind kind : {PLAIN, STAMPED})
        for (bool is_in_order : {true, false})
            reset_by_the_device(kind, is_in_order);
}

SCENARIO(reset_by_another_list) {
    Kernel kernel = named();
    for (uint32_t order : {IN_ORDER, 0u}) {
        for (EventKind kind : {PLAIN, STAMPED}) {
            List producer = immediate(queue_desc(order)), consumer = immediate(queue_desc(order));
            Event event = event_of(kind);
            Gate gate;
            run(producer, kernel, 4, event, gate.event);
            run(consumer, kernel, 6, nullptr, event);
            barrier(consumer);
            OK(zeCommandListAppendEventReset(consumer, event));
            gate.open();
            await(consumer);
            await(producer);
        }
    }
}

// The producer has finished, and the list that resets its event has not begun.
SCENARIO(reset_by_a_later_list) {
    Kernel kernel = named();
    List producer = immediate(queue_desc()), consumer = regular();
    Event event = event_of(STAMPED);
    Gate first, second;
    run(consumer, kernel, 6, nullptr, event);
    barrier(consumer);
    OK(zeCommandListAppendEventReset(consumer, event));
    OK(zeCommandListClose(consumer));
    Queue queue = new_queue();
    run(producer, kernel, 4, event, first.event);
    second.hold(queue);
    execute(queue, consumer);
    first.open();
    await(producer);
    second.open();
    await(queue);
}

SCENARIO(host_reset_on_another_thread) {
    Kernel kernel = named();
    List list = immediate(queue_desc());
    Event event = event_of(PLAIN);
    for (uint32_t launch = 0; launch < 1000; launch++) {
        run(list, kernel, 1 + launch % 5, event);
        await(event);
        std::thread([&] { OK(zeEventHostReset(event)); }).join();
    }
}

SCENARIO(counter_destroyed_in_flight) {
    Kernel kernel = named();
    for (EventKind kind : EVENT_KINDS) {
        if (!kind.may_be_destroyed_in_flight())
            continue;
        List list = immediate();
        Event event = event_of(kind);
        Gate gate;
        run(list, kernel, 1, event, gate.event);
        OK(zeEventDestroy(event));
        gate.open();
        await(list);
    }
}

SCENARIO(destroyed_unsignalled) {
    Event event = event_of(STAMPED);
    run(immediate(queue_desc()), named(), 1, event, Gate().event);
    OK(zeEventDestroy(event));
}

SCENARIO(never_executed) {
    Event event = event_of(STAMPED);
    run(synchronous(), named("alpha"), 1, event);
    OK(zeEventHostReset(event));
    List list = regular();
    run(list, named("beta"), 2, event);
    OK(zeCommandListClose(list));
    GIVES(NOT_READY, zeEventQueryStatus(event));
    OK(zeCommandListDestroy(list));
    OK(zeEventDestroy(event));
}

// All that a program can learn about its events, which must be the same traced.
SCENARIO(getters) {
    Kernel kernel = named();
    for (EventKind kind : EVENT_KINDS) {
        if (kind.route == Route::NONE)
            continue;
        for (uint32_t order : {IN_ORDER, 0u}) {
            if (!order && kind.is_counter_based())
                continue;
            std::vector<ze_event_pool_handle_t> pools;
            Event event = event_of(kind, context, devices[0], &pools);
            run(immediate(queue_desc(order)), kernel, 3, event);
            await(event);
            uint32_t pool_flags = 0, counter_flags = 0, signal = 0, wait = 0;
            for (auto pool : pools)
                OK(zeEventPoolGetFlags(pool, &pool_flags));
            OK(zeEventGetCounterBasedFlags(event, &counter_flags));
            OK(zeEventGetSignalScope(event, &signal));
            OK(zeEventGetWaitScope(event, &wait));
            printf("%x %x %x %x\n", pool_flags, counter_flags, signal, wait);
            if (kind.has_timestamps)
                print_own_ticks(event, 3);
        }
    }
}

SCENARIO(mapped_timestamps) {
    Event event = new_event(HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_MAPPED_TIMESTAMP);
    run(immediate(), named(), 8, event);
    await(event);
    print_own_ticks(event, 8);
}

SCENARIO(host_scope) {
    ze_event_desc_t desc = {ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, 0, ZE_EVENT_SCOPE_FLAG_HOST,
                            ZE_EVENT_SCOPE_FLAG_HOST};
    Kernel kernel = named();
    for (uint32_t order : {IN_ORDER, 0u}) {
        Event event;
        OK(zeEventCreate(new_pool(HOST_VISIBLE | TIMESTAMPS), &desc, &event));
        run(immediate(queue_desc(order)), kernel, 8, event);
        await(event);
        print_own_ticks(event, 8);
    }
}

SCENARIO(ipc_event) {
    std::vector<ze_event_pool_handle_t> pools;
    Event event = event_of({Route::IPC_POOL, false}, context, devices[0], &pools);
    ze_ipc_event_pool_handle_t handle;
    ze_event_pool_handle_t opened;
    OK(zeEventPoolGetIpcHandle(pools[0], &handle));
    OK(zeEventPoolOpenIpcHandle(context, handle, &opened));
    Event seen = event_in(opened);
    for (uint32_t order : {IN_ORDER, 0u}) {
        List list = immediate(queue_desc(order));
        run(list, named(), 1 + order, event);
        await(seen);
        await(list);
        OK(zeEventHostReset(seen));
    }
    uint32_t flags;
    OK(zeEventPoolGetFlags(pools[0], &flags));
    printf("%x\n", flags);
}

// A second event at the same index stands for another process's view of the pool.
SCENARIO(ipc_event_reset_elsewhere) {
    for (bool is_command : {true, false}) {
        std::vector<ze_event_pool_handle_t> pools;
        Event event = event_of({Route::IPC_POOL, false}, context, devices[0], &pools),
              seen = event_in(pools[0]);
        List list = immediate(queue_desc());
        if (is_command)
            run(list, named(), 1, event);
        else
            OK(zeCommandListAppendSignalEvent(list, event));
        await(seen);
        // This many appends make the layer look at the list's events.
        for (int launch = 0; launch < 40; launch++)
            run(list, named(), 2);
        await(list);
        OK(zeEventHostReset(seen));
        GIVES(NOT_READY, zeEventQueryStatus(event));
    }
}

SCENARIO(address_of_a_pool_event) {
    auto address_of = EXTENSION(zexEventGetDeviceAddress);
    Event event = event_of(PLAIN);
    uint64_t value, address;
    OK(address_of(event, &value, &address));
    run(immediate(), named(), 1, event);
    await(event);
}

SCENARIO(aggregate_counter) {
    Kernel kernel = named();
    for (bool has_timestamps : {false, true}) {
        ze_device_mem_alloc_desc_t on_device = {ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
        void *sum;
        OK(zeMemAllocDevice(context, &on_device, sizeof(uint64_t), 0, devices[0], &sum));
        ze_event_counter_based_external_aggregate_storage_desc_t two_signals = {
            ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_EXTERNAL_AGGREGATE_STORAGE_DESC, nullptr,
            static_cast<uint64_t *>(sum), 1, 2};
        uint32_t flags = ZE_EVENT_COUNTER_BASED_FLAG_HOST_VISIBLE |
                         (has_timestamps ? ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP : 0);
        ze_event_counter_based_desc_t desc = {ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_DESC, &two_signals,
                                              flags};
        Event event;
        OK(zeEventCounterBasedCreate(context, devices[0], &desc, &event));
        List list = immediate();
        Gate gate;
        gate.hold(list);
        for (uint32_t groups : {1, 2})
            run(list, kernel, groups, event);
        gate.open();
        await(list);
        printf("%x\n", zeEventHostSynchronize(event, 0));
    }
}

// The second signal must not wait for the first, which the host holds back until the second has come.
SCENARIO(counter_signalled_again_on_another_engine) {
    constexpr size_t WORDS = 1 << 20;
    Kernel kernel = named();
    List copier = immediate(queue_desc(IN_ORDER, COPY)), list = immediate(), waiter = regular(LIST_IN_ORDER);
    Event event = event_of({Route::COUNTER_CORE, true});
    run(list, kernel, 1, event);
    await(event);
    run(waiter, kernel, 2, nullptr, event);
    close_and_run(waiter);
    uint32_t *to = host(WORDS), *from = host(WORDS);
    Gate gate;
    OK(zeCommandListAppendMemoryCopy(copier, to, from, WORDS * sizeof *to, event, 1, &gate.event));
    run(list, kernel, 3, event);
    await(list);
    gate.open();
    await(copier);
}
