// The ways in which a process ends.
#include <csignal>
#include <glob.h>

#include "numbered.hpp"

static bool exists(const char *pattern) {
    glob_t found;
    bool any = glob(pattern, 0, nullptr, &found) == 0;
    globfree(&found);
    return any;
}

// THREADS threads make CALLS calls each, or never stop.
SCENARIO(calls) {
    on_threads(setting("THREADS", 1), [](uint32_t caller) { call_as(caller, setting("CALLS", FOREVER)); });
}

// Ends as END says, with one thread inside a call and one launch that can never start.
SCENARIO(ends) {
    launch(immediate(), new_kernel("stuck"), nullptr, new_event());
    static std::atomic<bool> is_inside;
    std::thread(inside_a_call, [](void *) {
        is_inside = true;
        for (;;)
            pause();
    }).detach();
    wait_until([] { return is_inside.load(); });
    on_threads(2, [](uint32_t caller) { call_as(caller, 5000); });
    call_as(2, 10);

    std::string end = getenv("END");
    if (end == "exit")
        exit(3);
    if (end == "_exit")
        _exit(4);
    if (end == "exec")
        execlp("sh", "sh", "-c", "exit 5", nullptr);
    if (end == "abort")
        abort();
    if (end == "in-call")
        zeContextGetStatus(context);
    raise(stoi(end));
}

// A thread calls the torn-down driver as soon as it sees a trace being written.
SCENARIO(exits_beside_a_caller) {
    call_as(0, 200000);
    std::thread([] {
        call_as(1);
        wait_until([] { return exists(".zetrace-*") || exists("*.json"); });
        zeContextGetStatus(context);
        _exit(1);
    }).detach();
    wait_until([] { return counts[1] > 0; });
}

// Is killed as soon as its trace is being written.
SCENARIO(is_killed_during_the_export) {
    call_as(0, 200000);
    fputs("buffered\n", fopen("own", "w"));
    std::thread([] {
        wait_until([] { return exists(".zetrace-*") || exists("*.json"); });
        raise(SIGKILL);
    }).detach();
}

SCENARIO(main_ends_first) {
    call_as(0);
    std::thread([main = pthread_self()] {
        pthread_join(main, nullptr);
        call_as(1, 10);
    }).detach();
    pthread_exit(nullptr);
}

struct CallsWhenDestroyed {
    uint32_t caller;
    ~CallsWhenDestroyed() {
        call_as(caller);
    }
};

SCENARIO(calls_from_destructors) {
    launch(immediate(), new_kernel("unawaited"));
    static CallsWhenDestroyed at_exit{0};
    thread_local CallsWhenDestroyed with_main{1};
    atexit([] { call_as(2); });
    std::thread([] {
        thread_local CallsWhenDestroyed with_thread{3};
        pthread_key_t key;
        pthread_key_create(&key, [](void *) { call_as(4); });
        pthread_setspecific(key, &key);
        call_as(5);
    }).join();
}
