// Programs with known times, and with one known fault each, for `summary` and `check`.
#include <csignal>
#include <dlfcn.h>
#include <unistd.h>

#include "work.hpp"

static void *device_memory(size_t bytes) {
    ze_device_mem_alloc_desc_t desc = {ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    void *memory;
    OK(zeMemAllocDevice(context, &desc, bytes, 0, devices[0], &memory));
    return memory;
}

static ze_module_handle_t built(const char *text) {
    auto desc = module_desc(text);
    ze_module_handle_t module;
    OK(zeModuleCreate(context, devices[0], &desc, &module, nullptr));
    return module;
}

static Kernel kernel_in(ze_module_handle_t module, const char *name) {
    ze_kernel_desc_t desc = {ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0, name};
    Kernel kernel;
    OK(zeKernelCreate(module, &desc, &kernel));
    OK(zeKernelSetGroupSize(kernel, 32, 1, 1));
    return kernel;
}

// Kills the process once the calling thread has had time to block.
static void die_soon() {
    std::thread([] { usleep(500000), raise(SIGKILL); }).detach();
}

// It gives back all that it takes. GROUPS scales the last launch.
SCENARIO(tidy) {
    auto module = built("shaped ns=20000 group_ns=1000\n=sum(<b>)\\x1b[31m ns=5000");
    Kernel shaped = kernel_in(module, "shaped"), odd = kernel_in(module, "=sum(<b>)\x1b[31m");
    List list = immediate();
    void *first = device_memory(1 << 20), *second = device_memory(1 << 20);
    OK(zeMemFree(context, second));
    second = device_memory(1 << 19);
    char *staging = host<char>(1 << 16);
    for (int round = 0; round < 10; round++) {
        OK(zeCommandListAppendMemoryCopy(list, first, staging, 1 << 16, nullptr, 0, nullptr));
        for (ze_group_count_t count : {ze_group_count_t{4, 1, 1}, {4, 2, 1}, {4, 1, 2}})
            OK(zeCommandListAppendLaunchKernel(list, shaped, &count, nullptr, 0, nullptr));
        run(list, odd, 1);
    }
    await(list);
    // The device idles meanwhile.
    auto pool = new_pool(HOST_VISIBLE);
    Event never = event_in(pool);
    GIVES(NOT_READY, zeEventHostSynchronize(never, 300000000 * !getenv("GROUPS")));
    run(list, shaped, getenv("GROUPS") ? atoi(getenv("GROUPS")) : 4);
    await(list);
    OK(zeEventDestroy(never));
    OK(zeEventPoolDestroy(pool));
    OK(zeCommandListDestroy(list));
    for (Kernel kernel : {shaped, odd})
        OK(zeKernelDestroy(kernel));
    OK(zeModuleDestroy(module));
    for (void *memory : {first, second, static_cast<void *>(staging)})
        OK(zeMemFree(context, memory));
    OK(zeContextDestroy(context));
}

// The driver is told to fail the second allocation.
SCENARIO(one_leak) {
    OK(zeEventDestroy(event_of({Route::COUNTER_INTEL, false})));
    auto desc = module_desc("broken no-such-type");
    ze_module_handle_t module;
    for (int attempt = 0; attempt < 2; attempt++) {
        ze_module_build_log_handle_t log;
        CHECK(zeModuleCreate(context, devices[0], &desc, &module, &log) != ZE_RESULT_SUCCESS);
        OK(zeModuleBuildLogDestroy(log));
    }
    device_memory(4096);
    ze_device_mem_alloc_desc_t memory_desc = {ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    void *memory;
    GIVES(ERROR_OUT_OF_DEVICE_MEMORY,
          zeMemAllocDevice(context, &memory_desc, 1 << 30, 0, devices[0], &memory));
    OK(zeContextDestroy(context));
}

// OWNER is a library that destroys what the program goes on using.
SCENARIO(stale) {
    void *owner = dlopen(getenv("OWNER"), RTLD_NOW);
    CHECK(owner);
    auto take_over = reinterpret_cast<int (*)(Event, List)>(dlsym(owner, "take_over"));
    Event event = new_event();
    List list = immediate();
    CHECK(take_over(event, list) == 0);
    zeCommandListDestroy(list);
    zeEventHostSignal(event);
}

SCENARIO(freed_pointer) {
    Kernel kernel = kernel_in(built("reader int uint*"), "reader");
    void *memory = device_memory(4096), *inside = static_cast<char *>(memory) + 64;
    List list = synchronous();
    int number = 1;
    OK(zeKernelSetArgumentValue(kernel, 0, sizeof number, &number));
    OK(zeKernelSetArgumentValue(kernel, 1, sizeof inside, &inside));
    run(list, kernel, 1);
    OK(zeMemFree(context, memory));
    zeCommandListAppendLaunchKernel(list, kernel, &ONE_GROUP, nullptr, 0, nullptr);
    zeMemFree(context, memory);
}

SCENARIO(unsignalled) {
    List first = immediate(), second = immediate();
    Event early = new_event(), gate = new_event(), middle = new_event(), last = new_event();
    run(first, named("gamma"), 1, early);
    await(early);
    run(first, named("alpha"), 1, middle, gate);
    run(second, named("delta"), 1, nullptr, early);
    run(second, named("beta"), 1, last, middle);
    die_soon();
    await(last);
}

SCENARIO(deadlock) {
    List first = immediate(), second = immediate();
    Event one = new_event(), other = new_event();
    run(first, named("alpha"), 1, one, other);
    run(second, named("beta"), 1, other, one);
    die_soon();
    while (zeEventQueryStatus(other) == ZE_RESULT_NOT_READY)
        usleep(100);
}

SCENARIO(wasteful) {
    const char *text = "heavy spill=256";
    auto module = built(text);
    OK(zeModuleDestroy(built(text)));
    Kernel kernel = kernel_in(module, "heavy");
    List list = immediate();
    char source[8] = {};
    for (int round = 0; round < 120; round++) {
        void *memory = device_memory(64);
        OK(zeCommandListAppendMemoryCopy(list, memory, source, sizeof source, nullptr, 0, nullptr));
        run(list, kernel, 1);
        await(list);
        OK(zeMemFree(context, memory));
    }
    OK(zeCommandListDestroy(list));
    OK(zeKernelDestroy(kernel));
    OK(zeModuleDestroy(module));
    OK(zeContextDestroy(context));
}
