// Signal handlers that call Level Zero, fork or exit.
#include <csignal>
#include <cxxabi.h>
#include <dlfcn.h>
#include <link.h>
#include <sys/time.h>
#include <utility>

#include "numbered.hpp"

// A handler that has interrupted `malloc` and allocates would wait for itself. Here it fails at once.
static thread_local bool malloc_is_interrupted;

static void check_allocation() {
    if (std::exchange(malloc_is_interrupted, false))
        abort();
}

// The driver allocates a little even for a call that it answers at once. In these scenarios it gets that from
// here.
constexpr size_t PIECES = 8, PIECE_BYTES = 64;
alignas(16) static thread_local char pieces[PIECES][PIECE_BYTES];
static thread_local std::atomic<size_t> next_piece;
static const link_map *safe_driver;

static void make_the_driver_safe_in_handlers() {
    void *library = dlopen(getenv("ZE_ENABLE_ALT_DRIVERS"), RTLD_LAZY | RTLD_NOLOAD);
    CHECK(dlinfo(library, RTLD_DI_LINKMAP, &safe_driver) == 0);
}

extern "C" {
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t),
    __libc_free(void *);

void *malloc(size_t size) {
    auto caller = uintptr_t(__builtin_return_address(0));
    if (safe_driver && safe_driver->l_addr < caller && caller < uintptr_t(safe_driver->l_ld) &&
        size <= PIECE_BYTES)
        return pieces[next_piece++ % PIECES];
    check_allocation();
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
    check_allocation();
    return __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size) {
    check_allocation();
    return __libc_realloc(memory, size);
}

void free(void *memory) {
    if (uintptr_t(memory) - uintptr_t(pieces) >= sizeof pieces)
        __libc_free(memory);
}
}

// The thread spends much of its time in the layer, so many of the signals interrupt that.
template <typename Condition> static void call_under_signals(void (*handler)(int), Condition is_done) {
    make_the_driver_safe_in_handlers();
    signal(SIGALRM, handler);
    itimerval timer = {{0, 50}, {0, 50}};
    setitimer(ITIMER_REAL, &timer, nullptr);
    while (!is_done())
        call_as(0);
    signal(SIGALRM, SIG_IGN);
}

SCENARIO(calls_from_handlers) {
    call_under_signals([](int) { call_as(1); }, [] { return counts[1] >= 50; });
}

// More threads than the recording has slots for at first, and more calls than one slot holds.
SCENARIO(first_calls_from_handlers) {
    constexpr uint32_t THREADS = 20;
    static thread_local uint32_t caller;
    make_the_driver_safe_in_handlers();
    signal(SIGUSR1, [](int) {
        malloc_is_interrupted = true;
        ze_device_properties_t properties = {ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
        OK(zeDeviceGetProperties(devices[0], &properties));
        call_as(caller, 5000);
        malloc_is_interrupted = false;
    });
    on_threads(THREADS, [](uint32_t index) {
        caller = index;
        raise(SIGUSR1);
        wait_until([] { return counts[THREADS - 1] > 0; });
    });
}

SCENARIO(exits_from_a_handler) {
    auto handler = [](int) {
        if (counts[0] > 0)
            exit(7);
    };
    call_under_signals(handler, [] { return false; });
}

static bool is_exiting_inside_malloc;

// The destructors of the loader use the heap untraced too, so only what follows them is held to the rule.
__attribute__((destructor)) static void forbid_allocation_after_destructors() {
    if (is_exiting_inside_malloc)
        abi::__cxa_atexit([](void *) { malloc_is_interrupted = true; }, nullptr, nullptr);
}

SCENARIO(exits_from_a_handler_inside_malloc) {
    call_as(0, 10);
    signal(SIGUSR1, [](int) {
        is_exiting_inside_malloc = true;
        exit(7);
    });
    raise(SIGUSR1);
}

// Each child returns into the code that the signal interrupted, and makes other calls than its parent.
SCENARIO(forks_from_handlers) {
    static volatile sig_atomic_t children, is_child, is_armed;
    make_the_driver_safe_in_handlers();
    signal(SIGALRM, [](int) {
        pid_t child = fork();
        is_child = child == 0;
        CHECK(is_child || status_of(child) == 0);
        children = children + 1;
        is_armed = false;
    });
    while (children < 20) {
        itimerval once = {{}, {0, 100}};
        is_armed = true;
        setitimer(ITIMER_REAL, &once, nullptr);
        while (is_armed)
            OK(zeFenceReset(nullptr));
        call_as(is_child, is_child ? 50000 : 1);
        if (is_child)
            _exit(0);
    }
    _exit(0);
}
