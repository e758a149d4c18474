// Forks, threads, descriptors and folders.
#include <climits>
#include <csignal>

#include "numbered.hpp"

// Caller 0 is a busy thread of the parent. The children exit, are terminated, or become another program.
SCENARIO(forks_beside_a_caller) {
    static std::atomic<bool> is_done;
    std::thread busy([] {
        while (!is_done) {
            call_as(0);
            OK(zeCommandQueueSynchronize(nullptr, 0));
            usleep(counts[0] % 64 == 0);
        }
    });
    wait_until([] { return counts[0] > 0; });
    for (uint32_t caller = 1; caller <= 12; caller++) {
        pid_t child = fork();
        if (child == 0) {
            call_as(caller, 4000);
            OK(zeCommandQueueSynchronize(nullptr, 0));
            if (caller % 3 == 0)
                exit(0);
            if (caller % 3 == 1)
                execlp("true", "true", nullptr);
            raise(SIGTERM);
        }
        CHECK(status_of(child) == (caller % 3 == 2 ? SIGTERM : 0));
    }
    is_done = true;
    busy.join();
}

// Another thread is often inside device timing at the moment of the fork.
SCENARIO(forks_inside_a_callback) {
    static std::atomic<bool> is_done;
    static pid_t child;
    std::thread busy([] {
        while (!is_done)
            OK(zeCommandQueueSynchronize(nullptr, 0));
    });
    for (uint32_t caller = 1; caller <= 12; caller++) {
        inside_a_call([](void *) {
            call_as(0);
            child = fork();
        });
        if (child == 0) {
            call_as(caller, 10);
            _exit(0);
        }
        CHECK(status_of(child) == 0);
    }
    is_done = true;
    busy.join();
}

SCENARIO(calls_from_callbacks) {
    inside_a_call([](void *) { call_as(0); });
    List list = immediate();
    OK(zeCommandListAppendHostFunction(
        list, [](void *) { call_as(1); }, nullptr, nullptr, nullptr, 0, nullptr));
    OK(zeCommandListHostSynchronize(list, FOREVER));
}

// As a daemon does. Its own files then take the lowest numbers, that of stderr too.
SCENARIO(closes_everything_and_moves) {
    call_as(0, 50000);
    closefrom(0);
    for (int expected = 0; expected < 8; expected++)
        CHECK(open("own", O_WRONLY | O_CREAT | O_APPEND, 0600) == expected);
    CHECK(chdir("/") == 0);
    call_as(0, 50000);
}

SCENARIO(short_threads) {
    for (uint32_t caller = 0; caller < setting("THREADS"); caller++)
        std::thread(call_as, caller, 3).join();
    print_peak_memory();
}

SCENARIO(live_threads) {
    static pthread_barrier_t all;
    pthread_barrier_init(&all, nullptr, setting("THREADS"));
    on_threads(setting("THREADS"), [](uint32_t caller) {
        call_as(caller, setting("CALLS"));
        pthread_barrier_wait(&all);
    });
    print_peak_memory();
}

// In a forked child, so that the thread also creates the recording. It ends the process too.
SCENARIO(smallest_stack) {
    if (pid_t child = fork())
        _exit(status_of(child) != 0);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
    pthread_t thread;
    auto work = [](void *) -> void * {
        call_as(0, 10000);
        ze_device_properties_t properties = {ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
        properties.pNext = &properties;
        OK(zeDeviceGetProperties(devices[0], &properties));
        exit(0);
    };
    CHECK(pthread_create(&thread, &attributes, work, nullptr) == 0);
    pthread_join(thread, nullptr);
}

// Worker 0 ends when all have used their IPC events, and the launcher then kills the others.
SCENARIO(launcher) {
    constexpr uint32_t WORKERS = 3;
    pid_t workers[WORKERS];
    for (uint32_t index = 0; index < WORKERS; index++) {
        setenv("WORKER", std::to_string(index).c_str(), true);
        if ((workers[index] = fork()) == 0)
            execl("/proc/self/exe", "worker", "worker", nullptr);
    }
    wait_until([] { return counts[1] > 0 && counts[2] > 0; });
    CHECK(status_of(workers[0]) == 0);
    for (pid_t worker : {workers[1], workers[2]})
        CHECK(kill(worker, SIGKILL) == 0 && status_of(worker) == SIGKILL);
}

SCENARIO(worker) {
    ze_ipc_event_pool_handle_t shared_pool;
    ze_event_pool_handle_t pool;
    OK(zeEventPoolGetIpcHandle(new_pool(ZE_EVENT_POOL_FLAG_IPC | ZE_EVENT_POOL_FLAG_HOST_VISIBLE),
                               &shared_pool));
    OK(zeEventPoolOpenIpcHandle(context, shared_pool, &pool));
    Event event = event_in(pool);
    launch(immediate(), increment(shared(1)), event);
    OK(zeEventHostSynchronize(event, FOREVER));
    call_as(setting("WORKER"));
    while (setting("WORKER") > 0)
        pause();
}

// The peak after a tenth of the calls, and after all.
SCENARIO(many_calls) {
    for (uint64_t tenths : {1, 9}) {
        call_as(0, setting("CALLS") / 10 * tenths);
        print_peak_memory();
    }
}
