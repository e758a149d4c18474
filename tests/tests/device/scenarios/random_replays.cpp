// The random program's regular lists, clones, mutable lists and graphs.
#include "random.hpp"

constexpr size_t MAX_REPLAYABLES = 4;

Event RandomProgram::own_event(Replayable &replayable, EventKind kind) {
    Event event = spare_events.emplace_back(new_event_of(kind));
    if (!kind.is_counter_based())
        replayable.host_resets.push_back(event);
    return event;
}

void RandomProgram::record_list() {
    if (replayables.size() >= MAX_REPLAYABLES) {
        settle(replayables.front());
        destroy(replayables.front());
        replayables.pop_front();
    }
    Replayable &made = replayables.emplace_back();
    made.is_in_order = one_in(2);
    bool is_mutable = one_in(3), is_cloned = !is_mutable && one_in(3);
    ze_mutable_command_list_exp_desc_t mutability = {ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_DESC};
    ze_command_list_desc_t desc = {ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, is_mutable ? &mutability : nullptr};
    desc.flags =
        (made.is_in_order ? LIST_IN_ORDER : 0) | (is_cloned ? ZE_COMMAND_LIST_FLAG_EXP_CLONEABLE : 0);
    List list;
    OK(zeCommandListCreate(owner, device, &desc, &list));
    made.lists.push_back(list);
    if (one_in(4)) {
        append_work(list, nullptr, {});
        OK(zeCommandListReset(list));
    }

    std::vector<Event> signalled;
    for (uint32_t commands = 1 + below(5); commands > 0; commands--) {
        std::vector<Event> waits;
        if (!signalled.empty() && one_in(2))
            waits.push_back(any_of(signalled));
        Event signal = one_in(2) ? nullptr : own_event(made, any_kind(made.is_in_order));
        append_work(list, signal, waits);
        if (signal)
            signalled.push_back(signal);
    }
    if (is_mutable) {
        EventKind kind = any_kind(made.is_in_order);
        // Such a command is untimed.
        kind.has_timestamps |= kind.is_counter_based();
        if (one_in(2))
            for (Event &event : made.mutable_events)
                event = own_event(made, kind);
        ze_mutable_command_id_exp_desc_t any = {ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_ID_EXP_DESC};
        OK(zeCommandListGetNextCommandIdExp(list, &any, &made.mutable_id));
        append_work(list, made.mutable_events[0], {}, true);
    }
    if (one_in(2)) {
        if (!made.is_in_order)
            barrier(list);
        for (Event event : std::exchange(made.host_resets, {}))
            OK(zeCommandListAppendEventReset(list, event));
    }
    OK(zeCommandListClose(list));
    if (is_cloned)
        OK(zeCommandListCreateCloneExp(list, &made.lists.emplace_back()));
}

void RandomProgram::record_graph() {
    if (replayables.size() >= MAX_REPLAYABLES)
        return;
    Replayable &made = replayables.emplace_back();
    List branches[2];
    for (List &branch : branches) {
        auto desc = queue_desc(IN_ORDER);
        desc.index = below(4);
        OK(zeCommandListCreateImmediate(owner, device, &desc, &branch));
        spare_lists.push_back(branch);
    }
    auto [root, fork] = branches;
    OK(zeCommandListBeginGraphCaptureExt(root, nullptr));
    append_work(root, nullptr, {});
    if (!one_in(3)) {
        Event forked = own_event(made, any_kind(true)), joined = own_event(made, any_kind(true));
        append_work(root, forked, {});
        append_work(fork, nullptr, {forked});
        append_work(root, nullptr, {});
        append_work(fork, joined, {});
        append_work(root, nullptr, {joined});
    }
    if (one_in(2))
        for (Event event : std::exchange(made.host_resets, {}))
            OK(zeCommandListAppendEventReset(root, event));
    OK(zeCommandListEndGraphCaptureExt(root, nullptr, &made.graph));
    OK(zeGraphInstantiateExt(made.graph, nullptr, &made.executable));
}

void RandomProgram::settle(Replayable &replayable) {
    if (!have_finished(replayable.users))
        finish(*replayable.stream);
}

void RandomProgram::replay() {
    if (replayables.empty())
        return record_list();
    Replayable &chosen = any_of(replayables);
    if (!chosen.host_resets.empty() || one_in(4))
        settle(chosen);
    for (Event event : chosen.host_resets)
        OK(zeEventHostReset(event));
    // Two replays must not run at once, so one that may be pending is followed on its own stream.
    bool is_pending = !have_finished(chosen.users);
    if (!is_pending)
        chosen.stream = &any_stream(chosen.graph || one_in(3));
    Stream &stream = *chosen.stream;
    if (is_pending && stream.list && !stream.is_in_order)
        barrier(stream.list);

    ze_fence_handle_t fence = stream.queue && one_in(4) ? new_fence(stream.queue) : nullptr;
    if (chosen.graph)
        OK(zeCommandListAppendGraphExt(stream.list, chosen.executable, nullptr, nullptr, 0, nullptr));
    else if (stream.list)
        OK(zeCommandListImmediateAppendCommandListsExp(stream.list, 1, &any_of(chosen.lists), nullptr, 0,
                                                       nullptr));
    else
        execute(stream.queue, any_of(chosen.lists), fence);
    chosen.users.set(submissions);
    Point end = submit(stream, {}, false);
    if (fence) {
        open_gates(end.gates);
        OK(zeFenceHostSynchronize(fence, FOREVER));
        OK(zeFenceDestroy(fence));
        known |= end.finished;
    }
}

void RandomProgram::mutate() {
    for (Replayable &chosen : replayables) {
        if (!chosen.mutable_id)
            continue;
        settle(chosen);
        uint64_t id = chosen.mutable_id;
        ze_group_count_t groups = {1 + below(50), 1 + below(2), 1};
        ze_mutable_group_count_exp_desc_t count = {ZE_STRUCTURE_TYPE_MUTABLE_GROUP_COUNT_EXP_DESC, nullptr,
                                                   id, &groups};
        ze_mutable_group_size_exp_desc_t size = {
            ZE_STRUCTURE_TYPE_MUTABLE_GROUP_SIZE_EXP_DESC, &count, id, 1 + below(8), 3, 1};
        ze_mutable_commands_exp_desc_t changes = {ZE_STRUCTURE_TYPE_MUTABLE_COMMANDS_EXP_DESC, &size};
        OK(zeCommandListUpdateMutableCommandsExp(chosen.lists[0], &changes));
        if (chosen.mutable_events[0] && one_in(2)) {
            std::swap(chosen.mutable_events[0], chosen.mutable_events[1]);
            OK(zeCommandListUpdateMutableCommandSignalEventExp(chosen.lists[0], id,
                                                               chosen.mutable_events[0]));
        }
        OK(zeCommandListClose(chosen.lists[0]));
    }
}

void RandomProgram::destroy(Replayable &replayable) {
    for (List list : replayable.lists)
        OK(zeCommandListDestroy(list));
    if (replayable.graph) {
        OK(zeExecutableGraphDestroyExt(replayable.executable));
        OK(zeGraphDestroyExt(replayable.graph));
    }
}
