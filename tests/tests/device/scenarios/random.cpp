// The random program's streams, gates and immediate commands. SEED chooses the program.
#include "random.hpp"

constexpr uint32_t CELL_WORDS = 4, CELLS = STEPS * 16, MAX_GROUPS = 300, SIGNALS = 6;

RandomProgram::RandomProgram(uint64_t seed, ze_context_handle_t owner, ze_device_handle_t device)
    : random(seed), owner(owner), device(device), module(counting_module(owner, device)),
      cells(host(CELLS * CELL_WORDS, owner)) {
    for (const char *name : {"alpha", "beta", "gamma"})
        kernels.push_back(kernel_of(module, name, cells));
    for (uint32_t index = 0; index < 5; index++) {
        Stream &stream = streams.emplace_back();
        stream.is_in_order = index == 0 || one_in(2);
        auto desc = queue_desc(stream.is_in_order ? IN_ORDER : 0);
        desc.index = below(4);
        if (index < 3)
            OK(zeCommandListCreateImmediate(owner, device, &desc, &stream.list));
        else
            OK(zeCommandQueueCreate(owner, device, &desc, &stream.queue));
    }
    while (signals.size() < SIGNALS) {
        EventKind kind = any_kind(true);
        signals.push_back({new_event_of(kind), kind});
    }
}

Event RandomProgram::new_event_of(EventKind kind) {
    return event_of(kind, owner, device, &pools);
}

EventKind RandomProgram::any_kind(bool may_count) {
    for (;;) {
        EventKind kind = one_in(3) ? (one_in(2) ? PLAIN : STAMPED) : any_of(EVENT_KINDS);
        if (kind.route != Route::NONE && (may_count || !kind.is_counter_based()))
            return kind;
    }
}

Stream &RandomProgram::any_stream(bool is_immediate) {
    for (;;)
        if (Stream &stream = any_of(streams); (stream.list != nullptr) == is_immediate)
            return stream;
}

// Notes a submission and returns its end. A command that waits holds back the rest of its stream.
Point RandomProgram::submit(Stream &stream, Point after, bool is_barrier) {
    after |= stream.is_in_order || is_barrier ? stream.end : stream.floor;
    after.gates |= stream.end.gates;
    after.finished.set(submissions++);
    stream.end |= after;
    if (is_barrier)
        stream.floor = after;
    return after;
}

// Returns the group count, or 0 if it is not a launch.
uint32_t RandomProgram::append_work(List list, Event signal, std::vector<Event> waits, bool must_launch) {
    CHECK(cell_count < CELLS);
    uint32_t *cell = cells + CELL_WORDS * cell_count++, count = waits.size(), pattern = 1 + below(99);
    ze_group_count_t groups = {1 + below(MAX_GROUPS), 1, 1};
    Kernel kernel = any_of(kernels);
    // The kernel's work items go on to the end of the allocation, so each counts in one of its own.
    auto counter = [&] { return counters.emplace_back(host(1, owner)); };
    switch (must_launch ? 0 : below(7)) {
    case 0:
    case 1:
    case 2: {
        uint32_t *values = counter();
        OK(zeKernelSetArgumentValue(kernel, 0, sizeof values, &values));
        OK(zeKernelSetGroupSize(kernel, 1 + below(4), 1 + below(3), 1));
        OK(zeCommandListAppendLaunchKernel(list, kernel, &groups, signal, count, waits.data()));
        return groups.groupCountX;
    }
    case 3: {
        uint32_t *values = counter();
        void *arguments[] = {&values};
        OK(zeCommandListAppendLaunchKernelWithArguments(list, kernel, groups, GROUP_SIZE, arguments, nullptr,
                                                        signal, count, waits.data()));
        return groups.groupCountX;
    }
    case 4:
        cell[0] = pattern;
        OK(zeCommandListAppendMemoryCopy(list, cell + 1, cell, sizeof *cell, signal, count, waits.data()));
        return 0;
    case 5:
        OK(zeCommandListAppendMemoryFill(list, cell, &pattern, sizeof pattern, CELL_WORDS * sizeof pattern,
                                         signal, count, waits.data()));
        return 0;
    default:
        OK(zeCommandListAppendBarrier(list, signal, count, waits.data()));
        return 0;
    }
}

void RandomProgram::hold_back(Stream &stream) {
    Point gated;
    gated.gates.set(gates.size());
    Event gate = gates.emplace_back(new_event_of(one_in(4) ? STAMPED : PLAIN));
    List list = stream.list;
    if (!list) {
        ze_command_list_desc_t desc = {ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
        OK(zeCommandListCreate(owner, device, &desc, &list));
        spare_lists.push_back(list);
    }
    OK(zeCommandListAppendWaitOnEvents(list, 1, &gate));
    if (stream.queue) {
        OK(zeCommandListClose(list));
        execute(stream.queue, list);
    }
    submit(stream, gated, false);
}

// The others stay closed, so a wait that the layer adds for other work never ends.
void RandomProgram::open_gates(const Set &needed) {
    for (size_t gate = 0; gate < gates.size(); gate++)
        if (needed[gate] && !opened[gate])
            OK(zeEventHostSignal(gates[gate]));
    opened |= needed;
}

void RandomProgram::finish(Stream &stream) {
    open_gates(stream.end.gates);
    stream.list ? await(stream.list) : await(stream.queue);
    known |= stream.end.finished;
}

// An event that the stream's next command may signal, if a few tries find one.
Signal *RandomProgram::signal_for(Stream &stream) {
    for (int attempt = below(4); attempt > 0; attempt--) {
        Signal &signal = any_of(signals);
        if (signal.kind.is_counter_based() ? stream.is_in_order : !signal.is_signalled)
            return &signal;
        bool is_idle = have_finished(signal.users);
        if (signal.kind.is_counter_based() || !(is_idle || signal.only_stream == &stream))
            continue;
        if (!stream.is_in_order)
            barrier(stream.list);
        OK(zeCommandListAppendEventReset(stream.list, signal.event));
        if (!stream.is_in_order)
            barrier(stream.list);
        submit(stream, {}, true);
        signal.is_ambiguous = true, signal.only_stream = &stream;
        return &signal;
    }
    return nullptr;
}

void RandomProgram::append_immediate() {
    Stream &stream = any_stream(true);
    Signal *signal = signal_for(stream);
    std::vector<Event> waits;
    Point after;
    auto use = [&](Signal &used) {
        used.only_stream = used.users.none() || used.only_stream == &stream ? &stream : nullptr;
        used.users.set(submissions);
    };
    for (Signal &awaited : signals) {
        if (&awaited == signal || !awaited.is_signalled || awaited.is_ambiguous || !one_in(SIGNALS))
            continue;
        waits.push_back(awaited.event);
        after |= awaited.point;
        use(awaited);
    }
    uint32_t groups = append_work(stream.list, signal ? signal->event : nullptr, waits);
    if (signal)
        use(*signal);
    Point end = submit(stream, after, false);
    if (signal)
        signal->point = end, signal->groups = groups, signal->is_signalled = true;
}

void RandomProgram::await_signal() {
    Signal &signal = any_of(signals);
    if (!signal.is_signalled || (signal.is_ambiguous && !have_finished(signal.point.finished)))
        return;
    if ((signal.point.gates & ~opened).any())
        GIVES(NOT_READY, zeEventQueryStatus(signal.event));
    open_gates(signal.point.gates);
    if (one_in(2))
        await(signal.event);
    else
        while (zeEventQueryStatus(signal.event) == ZE_RESULT_NOT_READY)
            std::this_thread::yield();
    known |= signal.point.finished;
    signal.is_ambiguous = false;
    if (signal.kind.has_timestamps && signal.groups)
        print_own_ticks(signal.event, signal.groups);
}

void RandomProgram::recycle_signal() {
    Signal &signal = any_of(signals);
    if (!signal.kind.may_be_destroyed_in_flight() && !have_finished(signal.users))
        return;
    if (signal.kind.is_counter_based() || one_in(3)) {
        OK(zeEventDestroy(signal.event));
        signal.kind = any_kind(true);
        signal.event = new_event_of(signal.kind);
    } else {
        OK(zeEventHostReset(signal.event));
    }
    signal = {signal.event, signal.kind};
}

std::string RandomProgram::run_all() {
    for (size_t step = 0; step < STEPS; step++) {
        uint32_t choice = below(100);
        auto within = [&](uint32_t share) { return choice < share || (choice -= share, false); };
        if (within(32))
            append_immediate();
        else if (within(12))
            await_signal();
        else if (within(10))
            recycle_signal();
        else if (within(8))
            hold_back(any_of(streams));
        else if (within(4))
            finish(any_of(streams));
        else if (within(6))
            record_list();
        else if (within(3))
            record_graph();
        else if (within(4))
            mutate();
        else
            replay();
    }

    for (Stream &stream : streams)
        finish(stream);
    while (!replayables.empty())
        destroy(replayables.back()), replayables.pop_back();
    for (Stream &stream : streams)
        OK(stream.list ? zeCommandListDestroy(stream.list) : zeCommandQueueDestroy(stream.queue));
    for (List list : spare_lists)
        OK(zeCommandListDestroy(list));
    for (Signal &signal : signals)
        spare_events.push_back(signal.event);
    for (auto events : {&gates, &spare_events})
        for (Event event : *events)
            OK(zeEventDestroy(event));
    for (auto pool : pools)
        OK(zeEventPoolDestroy(pool));
    for (Kernel kernel : kernels)
        OK(zeKernelDestroy(kernel));
    OK(zeModuleDestroy(module));

    std::string results;
    for (uint32_t word = 0; word < cell_count * CELL_WORDS; word++)
        results += std::to_string(cells[word]) + " ";
    OK(zeMemFree(owner, cells));
    for (uint32_t *counter : counters) {
        results += std::to_string(*counter) + " ";
        OK(zeMemFree(owner, counter));
    }
    return results;
}

SCENARIO(random_program) {
    std::mt19937_64 random(atoll(getenv("SEED")));
    ze_device_handle_t places[4] = {devices[0], devices[1]};
    uint32_t tiles = 2;
    OK(zeDeviceGetSubDevices(devices[1], &tiles, places + 2));
    std::vector<std::string> results(1 + random() % 3);
    std::vector<std::thread> threads;
    for (std::string &result : results)
        threads.emplace_back(
            [&result, seed = random(), device = places[random() % 4], shares = random() % 2] {
                ze_context_desc_t desc = {ZE_STRUCTURE_TYPE_CONTEXT_DESC};
                ze_context_handle_t owner = context;
                if (!shares)
                    OK(zeContextCreate(driver, &desc, &owner));
                result = RandomProgram(seed, owner, device).run_all();
                if (!shares)
                    OK(zeContextDestroy(owner));
            });
    for (auto &thread : threads)
        thread.join();
    for (const std::string &result : results)
        puts(result.c_str());
    OK(zeContextDestroy(context));
}
