// Work that is recorded once and runs many times: regular lists, clones, mutable lists and graphs.
#include "work.hpp"

static List closed_list(uint32_t flags, std::initializer_list<const char *> names) {
    List list = regular(flags);
    uint32_t groups = 0;
    for (const char *name : names)
        run(list, named(name), ++groups);
    OK(zeCommandListClose(list));
    return list;
}

SCENARIO(replayed_then_reset) {
    Queue queue = new_queue();
    List list = closed_list(0, {"alpha", "beta", "gamma"});
    for (int replay = 0; replay < 100; replay++) {
        execute(queue, list);
        await(queue);
    }
    OK(zeCommandListReset(list));
    run(list, named("delta"), 4);
    run(list, named("epsilon"), 5);
    close_and_run(list);
}

SCENARIO(replayed_with_events) {
    Queue queue = new_queue();
    auto fence = new_fence(queue);
    Kernel kernel = named();
    for (EventKind kind : EVENT_KINDS) {
        Event event = event_of(kind);
        List list = regular(LIST_IN_ORDER);
        run(list, kernel, 2);
        run(list, kernel, 7, event);
        OK(zeCommandListClose(list));
        for (int replay = 0; replay < 3; replay++) {
            execute(queue, list, fence);
            if (event)
                await(event);
            if (kind.has_timestamps)
                print_own_ticks(event, 7);
            OK(zeFenceHostSynchronize(fence, FOREVER));
            OK(zeFenceReset(fence));
            if (event && !kind.is_counter_based())
                OK(zeEventHostReset(event));
        }
    }
}

SCENARIO(replayed_back_to_back) {
    for (uint32_t order : {LIST_IN_ORDER, 0u}) {
        Queue queue = new_queue();
        List list = closed_list(order, {"alpha", "beta"});
        Gate gate;
        gate.hold(queue);
        for (int replay = 0; replay < 5; replay++)
            execute(queue, list);
        gate.open();
        await(queue);
    }
}

SCENARIO(twice_in_one_submission) {
    Queue queue = new_queue();
    List list = closed_list(0, {"alpha", "beta"}), lists[] = {list, closed_list(0, {"gamma"}), list};
    OK(zeCommandQueueExecuteCommandLists(queue, 3, lists, nullptr));
    await(queue);
}

SCENARIO(cloned) {
    Queue queue = new_queue();
    List list = closed_list(ZE_COMMAND_LIST_FLAG_EXP_CLONEABLE, {"alpha", "beta"}), clone;
    OK(zeCommandListCreateCloneExp(list, &clone));
    execute(queue, list);
    execute(queue, clone);
    await(queue);
    OK(zeCommandListDestroy(list));
    close_and_run(closed_list(0, {"gamma"}));
    execute(queue, clone);
    await(queue);
}

// The clone overtakes the original, which is held back on another queue.
SCENARIO(clone_beside_its_original) {
    Queue held = new_queue(), free = new_queue();
    List list = closed_list(ZE_COMMAND_LIST_FLAG_EXP_CLONEABLE, {"alpha", "beta"}), clone;
    OK(zeCommandListCreateCloneExp(list, &clone));
    for (bool clone_ends_first : {true, false}) {
        Gate gate;
        gate.hold(held);
        execute(held, list);
        execute(free, clone);
        if (clone_ends_first)
            await(free);
        gate.open();
        await(held);
        await(free);
    }
}

static void append_lists(int replays_between_waits) {
    for (bool is_in_order : {true, false}) {
        List runner = immediate(queue_desc(is_in_order ? IN_ORDER : 0));
        uint32_t order = is_in_order ? LIST_IN_ORDER : 0;
        List lists[] = {closed_list(order, {"alpha", "beta"}), closed_list(order, {"gamma"})};
        for (EventKind kind : {EVENT_KINDS[0], PLAIN, STAMPED}) {
            Gate gate;
            for (int replay = 0; replay < replays_between_waits; replay++)
                OK(zeCommandListImmediateAppendCommandListsExp(runner, 2, lists, event_of(kind), 1,
                                                               &gate.event));
            gate.open();
            await(runner);
        }
    }
}

SCENARIO(appended) {
    append_lists(1);
}

SCENARIO(appended_back_to_back) {
    append_lists(3);
}

static void mutate(EventKind kind, uint32_t order) {
    List list = mutable_list(order);
    Event first = event_of(kind), second = event_of(kind);
    Gate before, after;
    before.open();
    run(list, named("alpha"), 1);
    uint64_t id = next_id(list);
    run(list, named("beta"), 2, first, before.event);
    close_and_run(list);
    if (first && !kind.is_counter_based())
        OK(zeEventHostReset(first));

    update(list, id, {6, 2, 1}, {4, 2, 2}, 5);
    OK(zeCommandListUpdateMutableCommandWaitEventsExp(list, id, 1, &after.event));
    if (second)
        OK(zeCommandListUpdateMutableCommandSignalEventExp(list, id, second));
    OK(zeCommandListClose(list));
    static Queue queue = new_queue();
    execute(queue, list);
    GIVES(NOT_READY, zeCommandQueueSynchronize(queue, 0));
    after.open();
    await(queue);
    if (second)
        OK(zeEventQueryStatus(second));
    if (first && !kind.is_counter_based())
        GIVES(NOT_READY, zeEventQueryStatus(first));
    if (kind.has_timestamps)
        print_own_ticks(second, 6);
}

SCENARIO(mutated) {
    named();
    for (EventKind kind : EVENT_KINDS) {
        if (kind.has_timestamps || !kind.is_counter_based())
            mutate(kind, LIST_IN_ORDER);
        if (!kind.is_counter_based())
            mutate(kind, 0);
    }
}

SCENARIO(mutated_with_a_plain_counter) {
    named();
    mutate({Route::COUNTER_CORE, false}, LIST_IN_ORDER);
}

// The program's wait returns at once, for the signal of the replay before.
SCENARIO(replayed_without_a_reset) {
    Queue queue = new_queue();
    Event event = event_of(STAMPED);
    List list = regular();
    run(list, named(), 1, event);
    close_and_run(list);
    Gate gate;
    gate.hold(queue);
    execute(queue, list);
    await(event);
    gate.open();
    await(queue);
}

SCENARIO(kernel_replaced) {
    List list = mutable_list();
    Kernel kernels[] = {named("alpha"), named("beta")};
    uint64_t id = next_id(list, kernels);
    run(list, kernels[0], 2);
    close_and_run(list);

    uint32_t *values = host(1);
    OK(zeCommandListUpdateMutableCommandKernelsExp(list, 1, &id, &kernels[1]));
    update(list, id, {3, 1, 1}, {8, 1, 2}, 0, &values);
    close_and_run(list);
}

// A graph with a fork, through the specification's functions or through Intel's earlier ones.
static void replay_graph(bool is_exp, EventKind kind, int replays_between_waits) {
    static Kernel kernels[] = {named("alpha"), named("beta"), named("gamma")};
    List root = immediate(), fork = immediate();
    Event forked = event_of(kind), joined = event_of(kind);
    ze_graph_handle_t graph;
    ze_executable_graph_handle_t executable;
    OK(is_exp ? EXTENSION(zeCommandListBeginGraphCaptureExp)(root, nullptr)
              : zeCommandListBeginGraphCaptureExt(root, nullptr));
    run(root, kernels[0], 1, forked);
    run(fork, kernels[1], 2, nullptr, forked);
    run(fork, kernels[1], 3, joined);
    run(root, kernels[2], 4, nullptr, joined);
    OK(is_exp ? EXTENSION(zeCommandListEndGraphCaptureExp)(root, &graph, nullptr)
              : zeCommandListEndGraphCaptureExt(root, nullptr, &graph));
    OK(is_exp ? EXTENSION(zeCommandListInstantiateGraphExp)(graph, &executable, nullptr)
              : zeGraphInstantiateExt(graph, nullptr, &executable));
    for (int round = 0; round < 2; round++) {
        Gate gate;
        gate.hold(root);
        for (int replay = 0; replay < replays_between_waits; replay++)
            OK(is_exp ? EXTENSION(zeCommandListAppendGraphExp)(root, executable, nullptr, nullptr, 0, nullptr)
                      : zeCommandListAppendGraphExt(root, executable, nullptr, nullptr, 0, nullptr));
        gate.open();
        await(root);
        for (Event event : {forked, joined})
            if (!kind.is_counter_based())
                OK(zeEventHostReset(event));
    }
    run(fork, kernels[0], 5);
    await(fork);
    OK(is_exp ? EXTENSION(zeExecutableGraphDestroyExp)(executable) : zeExecutableGraphDestroyExt(executable));
    OK(is_exp ? EXTENSION(zeGraphDestroyExp)(graph) : zeGraphDestroyExt(graph));
}

SCENARIO(graphs) {
    for (bool is_exp : {false, true})
        for (EventKind kind : {PLAIN, STAMPED, {Route::COUNTER_CORE, false}, {Route::COUNTER_INTEL, true}})
            replay_graph(is_exp, kind, 1);
}

SCENARIO(graph_resets_its_event) {
    Kernel kernel = named();
    List root = immediate();
    Event event = event_of(STAMPED);
    ze_graph_handle_t graph;
    ze_executable_graph_handle_t executable;
    OK(zeCommandListBeginGraphCaptureExt(root, nullptr));
    run(root, kernel, 1, event);
    OK(zeCommandListAppendEventReset(root, event));
    OK(zeCommandListEndGraphCaptureExt(root, nullptr, &graph));
    OK(zeGraphInstantiateExt(graph, nullptr, &executable));
    for (int replay = 0; replay < 2; replay++) {
        OK(zeCommandListAppendGraphExt(root, executable, nullptr, nullptr, 0, nullptr));
        await(root);
    }
}

SCENARIO(graphs_back_to_back) {
    for (bool is_exp : {false, true})
        replay_graph(is_exp, {Route::COUNTER_CORE, false}, 3);
}

// Intel's packaged headers lack these functions, so their parameters are spelled out here.
template <typename... Params> static void call_by_name(const char *name, Params... params) {
    OK(extension<ze_result_t(Params...)>(name)(params...));
}

SCENARIO(variables_and_labels) {
    struct Named {
        uint32_t stype;
        const void *next;
        const char *name;
        uint32_t alignment;
    } variable_desc = {ZEX_STRUCTURE_TYPE_VARIABLE_DESCRIPTOR, nullptr, "groups"},
      label_desc = {ZEX_STRUCTURE_TYPE_LABEL_DESCRIPTOR, nullptr, "end", 64};
    constexpr uint32_t ADD = 0x100, ACCUMULATOR = 0x31;
    uint32_t sum[] = {ADD, 4, 0, 2, ACCUMULATOR};
    ze_group_count_t groups = {7, 1, 1};
    List list = mutable_list();
    void *variable, *label;
    call_by_name("zexCommandListGetVariable", list, &variable_desc, &variable);
    call_by_name("zexCommandListAppendMIMath", list, sum, size_t(1));
    call_by_name("zexCommandListAppendVariableLaunchKernel", list, named(), variable, Event(), 0u,
                 (Event *)nullptr);
    call_by_name("zexVariableSetValue", variable, 0u, sizeof groups, &groups);
    close_and_run(list);

    // This list never runs: untraced too, the rig faults at a jump.
    list = mutable_list();
    call_by_name("zexCommandListGetLabel", list, &label_desc, &label);
    call_by_name("zexCommandListAppendJump", list, label, (void *)nullptr);
    call_by_name("zexCommandListSetLabel", list, label);
}

SCENARIO(appended_during_a_capture) {
    Kernel kernel = named();
    List root = immediate(), list = regular(LIST_IN_ORDER);
    ze_graph_handle_t graphs[2];
    ze_executable_graph_handle_t executable;
    run(list, kernel, 1);
    OK(zeCommandListClose(list));
    OK(zeCommandListBeginGraphCaptureExt(root, nullptr));
    run(root, kernel, 2);
    OK(zeCommandListImmediateAppendCommandListsExp(root, 1, &list, nullptr, 0, nullptr));
    OK(zeCommandListEndGraphCaptureExt(root, nullptr, &graphs[0]));
    OK(zeGraphInstantiateExt(graphs[0], nullptr, &executable));
    OK(zeCommandListBeginGraphCaptureExt(root, nullptr));
    OK(zeCommandListAppendGraphExt(root, executable, nullptr, nullptr, 0, nullptr));
    OK(zeCommandListEndGraphCaptureExt(root, nullptr, &graphs[1]));
    await(root);
}

SCENARIO(after_an_unjoined_fork) {
    Kernel kernel = named();
    List root = immediate(), fork = immediate();
    Event forked = event_of(PLAIN);
    ze_graph_handle_t graph;
    OK(zeCommandListBeginGraphCaptureExt(root, nullptr));
    run(root, kernel, 1, forked);
    run(fork, kernel, 2, nullptr, forked);
    GIVES(ERROR_GRAPH_UNJOINED_FORKS, zeCommandListEndGraphCaptureExt(root, nullptr, &graph));
    for (List list : {root, fork}) {
        run(list, kernel, 3);
        await(list);
    }
}

SCENARIO(long_list) {
    Kernel kernel = named();
    List list = regular();
    for (int launch = 0; launch < 4096; launch++)
        run(list, kernel, 1);
    close_and_run(list);
}

SCENARIO(empty_copy) {
    List list = immediate();
    uint32_t *memory = host(2);
    OK(zeCommandListAppendMemoryCopy(list, memory, memory + 1, 0, nullptr, 0, nullptr));
    await(list);
}
