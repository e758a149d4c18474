// Misuse, and what the scripted faults do.
#include "fixture.hpp"

SCENARIO(misuse) {
    auto pool = new_pool(0);
    Event gate = new_event(), event = event_in(pool);
    uint32_t *value = shared(1);
    List list = regular();
    launch(list, increment(value), event, gate);
    OK(zeCommandListClose(list));
    auto queue = new_queue();
    OK(zeCommandQueueExecuteCommandLists(queue, 1, &list, nullptr));
    GIVES(ERROR_HANDLE_OBJECT_IN_USE, zeEventHostReset(event));
    GIVES(ERROR_HANDLE_OBJECT_IN_USE, zeEventDestroy(event));
    GIVES(ERROR_HANDLE_OBJECT_IN_USE, zeCommandListReset(list));
    GIVES(ERROR_HANDLE_OBJECT_IN_USE, zeMemFree(context, value));
    GIVES(ERROR_HANDLE_OBJECT_IN_USE, zeEventPoolDestroy(pool));
    GIVES(ERROR_HANDLE_OBJECT_IN_USE, zeContextDestroy(context));
    OK(zeEventHostSignal(gate));
    OK(zeEventHostSynchronize(event, FOREVER));
    OK(zeEventDestroy(event));
    GIVES(ERROR_INVALID_ARGUMENT, zeEventQueryStatus(event));
    GIVES(ERROR_INVALID_ARGUMENT, zeCommandQueueExecuteCommandLists(queue, 1, &list, nullptr));
}

SCENARIO(destroy_pending) {
    Event event = new_event();
    launch(immediate(), new_kernel("k"), event, new_event());
    OK(zeEventDestroy(event));
}

SCENARIO(three_calls) {
    for (int call = 0; call < 3; call++)
        printf("%x ", zeContextGetStatus(context));
}

SCENARIO(stale) {
    Event event = new_event(TIMESTAMPS);
    launch(immediate(), new_kernel("k"), event);
    print_ticks(event);
    OK(zeEventHostReset(event));
    GIVES(NOT_READY, zeEventQueryStatus(event));
    printf("%lu %lu\n", ticks_of(event).kernelStart, ticks_of(event).kernelEnd);
}

SCENARIO(finished_at_once) {
    Event event = new_event();
    List list = immediate();
    launch(list, new_kernel("k ns=5000000"), event);
    OK(zeEventQueryStatus(event));
    launch(list, new_kernel("held"), nullptr, new_event());
}

SCENARIO(same_handle) {
    auto pool = new_pool(0);
    Event event = event_in(pool);
    OK(zeEventDestroy(event));
    CHECK(event_in(pool) == event);
}

// A handler registered before the driver loads runs after the driver's own.
static bool calls_at_exit;
static const int registered = atexit([] {
    if (calls_at_exit)
        zeContextGetStatus(context);
});

SCENARIO(late_call) {
    calls_at_exit = true;
}
