// Programs with many threads, long programs, and the ways in which one ends.
#include <csignal>
#include <functional>
#include <unistd.h>

#include "work.hpp"

SCENARIO(threads_and_contexts) {
    std::vector<std::thread> threads;
    for (uint32_t thread = 0; thread < 4; thread++)
        threads.emplace_back([thread] {
            ze_context_desc_t desc = {ZE_STRUCTURE_TYPE_CONTEXT_DESC};
            ze_context_handle_t owner = context;
            if (thread % 2)
                OK(zeContextCreate(driver, &desc, &owner));
            auto module = counting_module(owner, devices[0]);
            uint32_t *values = host(1, owner);
            Kernel kernel = kernel_of(module, "alpha", values);
            auto queue = queue_desc(thread < 2 ? IN_ORDER : 0);
            List list;
            OK(zeCommandListCreateImmediate(owner, devices[0], &queue, &list));
            for (int launch = 0; launch < 200; launch++)
                run(list, kernel, 1 + thread);
            await(list);
            OK(zeCommandListDestroy(list));
            OK(zeKernelDestroy(kernel));
            OK(zeModuleDestroy(module));
            OK(zeMemFree(owner, values));
            if (owner != context)
                OK(zeContextDestroy(owner));
        });
    for (auto &thread : threads)
        thread.join();
}

SCENARIO(devices_and_tiles) {
    ze_device_handle_t places[4] = {devices[0], devices[1]};
    uint32_t count = 2, groups = 0;
    OK(zeDeviceGetSubDevices(devices[1], &count, places + 2));
    Event previous = nullptr;
    for (auto place : places) {
        Kernel kernel = kernel_of(counting_module(context, place), "alpha", host(1));
        for (uint32_t index : {0, 1}) {
            auto desc = queue_desc(IN_ORDER);
            desc.index = index;
            Event done = event_of(PLAIN);
            run(immediate(desc, place), kernel, ++groups, done, previous);
            previous = done;
        }
    }
    await(previous);
}

static uint32_t setting(const char *name) {
    CHECK(getenv(name) != nullptr);
    return atoi(getenv(name));
}

// LAUNCHES launches of GROUPS groups, each waited for, with PAUSE_US between them.
SCENARIO(paced) {
    Kernel kernel = named();
    List list = immediate(queue_desc());
    Event event = event_of(PLAIN);
    for (uint32_t launch = 0; launch < setting("LAUNCHES"); launch++) {
        run(list, kernel, setting("GROUPS"), event);
        await(event);
        OK(zeEventHostReset(event));
        usleep(setting("PAUSE_US"));
    }
}

// The same, but each launch is submitted before the pause and starts after it.
SCENARIO(held_back) {
    Kernel kernel = named();
    List list = immediate();
    for (uint32_t launch = 0; launch < setting("LAUNCHES"); launch++) {
        Gate gate;
        run(list, kernel, setting("GROUPS"), nullptr, gate.event);
        usleep(setting("PAUSE_US"));
        gate.open();
        await(list);
    }
}

static long anonymous_kib() {
    std::ifstream status("/proc/self/status");
    std::string word;
    while (status >> word && word != "RssAnon:") {
    }
    long kib;
    CHECK(bool(status >> kib));
    return kib;
}

// Prints how much memory the last nine tenths of the launches took.
SCENARIO(million) {
    constexpr uint32_t LAUNCHES = 1000000;
    Kernel kernel = new_kernel("k ns=100 group_ns=0");
    List list = immediate();
    long early_kib = 0;
    for (uint32_t index = 0; index < LAUNCHES; index++) {
        launch(list, kernel);
        if (index == LAUNCHES / 10)
            early_kib = anonymous_kib();
    }
    printf("%ld\n", anonymous_kib() - early_kib);
    await(list);
}

SCENARIO(list_beyond_the_immediate_limit) {
    Kernel kernel = new_kernel("k ns=100 group_ns=0");
    List list = regular(), other = immediate();
    for (int index = 0; index < 40000; index++)
        launch(list, kernel);
    launch(other, kernel);
    await(other);
    close_and_run(list);
}

// Few calls, and gigabytes of trace.
SCENARIO(huge_trace) {
    Kernel kernel = new_kernel((std::string(100000, 'k') + " ns=100 group_ns=0").c_str());
    Queue queue = new_queue();
    List list = regular();
    for (int index = 0; index < 300; index++)
        launch(list, kernel);
    OK(zeCommandListClose(list));
    for (int replay = 0; replay < 100; replay++) {
        execute(queue, list);
        await(queue);
    }
}

// Learns of the end from memory, where the layer cannot see it.
SCENARIO(never_waits) {
    Kernel kernel = named();
    List list = immediate();
    volatile uint64_t *written = host<uint64_t>(1);
    for (uint32_t groups = 1; groups <= 10; groups++)
        run(list, kernel, groups);
    OK(zeCommandListAppendWriteGlobalTimestamp(list, const_cast<uint64_t *>(written), nullptr, 0, nullptr));
    while (!*written)
        std::this_thread::yield();
}

SCENARIO(left_unfinished) {
    List list = immediate();
    run(list, named(), 1);
    await(list);
    run(list, named(), 2, nullptr, Gate().event);
}

static void poll(const std::function<ze_result_t()> &query) {
    while (query() == ZE_RESULT_NOT_READY)
        std::this_thread::yield();
}

// Learns of the end of launches in the way that WAY names, prints their number, and is killed at once.
SCENARIO(killed) {
    Kernel kernel = named();
    Queue queue = new_queue();
    auto fence = new_fence(queue);
    Event event = event_of(PLAIN);
    auto filled = [&](List list, Event last = nullptr) {
        for (uint32_t groups : {100, 200, 300})
            run(list, kernel, groups, groups == 300 ? last : nullptr);
        return list;
    };
    auto submit = [&](Queue queue, ze_fence_handle_t fence, Event last = nullptr) {
        List list = filled(regular(LIST_IN_ORDER), last);
        OK(zeCommandListClose(list));
        execute(queue, list, fence);
    };
    int finished = 3;
    std::map<std::string, std::function<void()>> ways;
    ways["event"] = [&] { filled(immediate(), event), await(event); };
    ways["event_query"] = [&] {
        filled(immediate(), event), poll([&] { return zeEventQueryStatus(event); });
    };
    ways["counter"] = [&] {
        event = event_of({Route::COUNTER_CORE, true});
        filled(immediate(), event), await(event);
    };
    ways["timestamp_query"] = [&] {
        event = event_of(STAMPED);
        filled(immediate(), event);
        ze_kernel_timestamp_result_t result;
        poll([&] { return zeEventQueryKernelTimestamp(event, &result); });
    };
    ways["barrier"] = [&] { barrier(filled(immediate(queue_desc())), event), await(event); };
    ways["signal"] = [&] {
        OK(zeCommandListAppendSignalEvent(filled(immediate()), event));
        await(event);
    };
    ways["counter_on_other_list"] = [&] {
        event = event_of({Route::COUNTER_CORE, true});
        ways["other_list"]();
    };
    ways["other_list"] = [&] {
        filled(immediate(), event);
        List follower = immediate();
        OK(zeCommandListAppendWaitOnEvents(follower, 1, &event));
        await(follower);
    };
    ways["list"] = [&] { await(filled(immediate())); };
    ways["synchronous_list"] = [&] { filled(synchronous()); };
    ways["device"] = [&] {
        filled(immediate());
        OK(zeDeviceSynchronize(devices[0]));
    };
    ways["queue"] = [&] { submit(queue, nullptr), await(queue); };
    ways["queue_event"] = [&] { submit(queue, nullptr, event), await(event); };
    ways["fence"] = [&] {
        submit(queue, fence);
        OK(zeFenceHostSynchronize(fence, FOREVER));
    };
    ways["fence_before_a_replay"] = [&] {
        List list = filled(regular());
        OK(zeCommandListClose(list));
        Gate first, second;
        first.hold(queue);
        execute(queue, list, fence);
        second.hold(queue);
        execute(queue, list);
        first.open();
        OK(zeFenceHostSynchronize(fence, FOREVER));
    };
    ways["barrier_in_a_replay"] = [&] {
        List list = filled(regular());
        barrier(list, event);
        OK(zeCommandListClose(list));
        for (int replay = 0; replay < 3; replay++) {
            OK(zeEventHostReset(event));
            execute(queue, list);
            await(event);
        }
        finished *= 3;
    };
    ways["fence_query"] = [&] { submit(queue, fence), poll([&] { return zeFenceQueryStatus(fence); }); };
    ways["synchronous_queue"] = [&] {
        auto desc = queue_desc();
        desc.mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
        OK(zeCommandQueueCreate(context, devices[0], &desc, &queue));
        submit(queue, nullptr);
    };
    ways.at(getenv("WAY"))();
    printf("%d", finished);
    fflush(stdout);
    raise(SIGKILL);
}
