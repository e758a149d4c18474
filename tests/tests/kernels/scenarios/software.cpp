// Scenarios for the software driver.
#include <thread>

#include "launching.hpp"

extern "C" int owner_destroys(ze_command_queue_handle_t);
extern "C" int owner_creates(ze_context_handle_t, ze_device_handle_t, const ze_command_queue_desc_t *,
                             List *);

// Asks for a kernel's profile info, and prints the flags.
SCENARIO(profile) {
    Kernel kernel = new_kernel("profiled free=64+32,256+64 free=512+8", getenv("FLAGS"));
    struct {
        zet_profile_properties_t head = {ZET_STRUCTURE_TYPE_PROFILE_PROPERTIES};
        uint32_t tokens[64] = {};
    } info;
    OK(zetKernelGetProfileInfo(kernel, &info.head));
    printf("%u\n", info.head.flags);
}

SCENARIO(mixed) {
    struct Triple {
        uint32_t parts[3];
    };
    Module module = build(module_desc("mixed half int float* local struct:12 spill=128\nbare"));
    List list = immediate();
    launch_both_ways(list, module, "mixed", {2, 1, 1}, {3, 1, 1},
                     {uint16_t{0x3e00}, -4, shared(8) + 2, Argument::local(96), Triple{{1, 2, 3}}});
    launch_both_ways(list, module, "bare", ONE_GROUP, {1, 1, 1}, {});
}

// The driver refuses the group size before it reads the values, so their pointers can be anything.
SCENARIO(wild_pointers) {
    Kernel kernel = new_kernel("three int int int");
    List list = immediate();
    Argument gone(1);
    launch_with(list, kernel, ONE_GROUP, {1, 1, 1}, {gone, gone, gone});
    mprotect(static_cast<char *>(gone.value) + gone.size - getpagesize(), getpagesize(), PROT_NONE);
    int fine = 5;
    void *values[] = {gone.value, &fine, nullptr};
    for (void **array : {values, reinterpret_cast<void **>(0x10)}) {
        GIVES(ERROR_INVALID_GROUP_SIZE_DIMENSION,
              zeCommandListAppendLaunchKernelWithArguments(list, kernel, ONE_GROUP, {0, 0, 0}, array, nullptr,
                                                           nullptr, 0, nullptr));
    }
}

// Each thread makes, launches and destroys kernels of two shapes by turns, which can then share a handle.
SCENARIO(churn) {
    Module module = build(module_desc("narrow char\nwide long long"));
    auto churn = [module] {
        List list = synchronous();
        std::vector<Argument> narrow = {int8_t{1}}, wide = {2l, 3l};
        for (int turn = 0; turn < 50; turn++) {
            Kernel kernel = kernel_in(module, turn % 2 ? "wide" : "narrow");
            launch_with(list, kernel, ONE_GROUP, {1, 1, 1}, turn % 2 ? wide : narrow);
            OK(zeKernelDestroy(kernel));
        }
    };
    std::thread other(churn);
    churn();
    other.join();
}

// Fails a build with no log, and twice with one, which it prints.
SCENARIO(failed_builds) {
    auto desc = module_desc("broken flaot");
    Module module;
    GIVES(ERROR_MODULE_BUILD_FAILURE, zeModuleCreate(context, devices[0], &desc, &module, nullptr));
    ze_module_build_log_handle_t log = nullptr;
    for (int attempt = 0; attempt < 2; attempt++) {
        GIVES(ERROR_MODULE_BUILD_FAILURE, zeModuleCreate(context, devices[0], &desc, &module, &log));
        if (!getenv("ZE_ENABLE_LOADER_INTERCEPT")) {
            char text[256];
            size_t size = sizeof text;
            OK(zeModuleBuildLogGetString(log, &size, text));
            puts(text);
            OK(zeModuleBuildLogDestroy(log));
        }
    }
}

// Code that cannot be read, for a driver that is told to fail the build.
SCENARIO(unreadable_code) {
    auto desc = module_desc("");
    desc.pInputModule = reinterpret_cast<const uint8_t *>(0x10);
    desc.inputSize = 64;
    desc.pConstants = reinterpret_cast<const ze_module_constants_t *>(0x20);
    auto log = reinterpret_cast<ze_module_build_log_handle_t>(0x30);
    Module module;
    GIVES(ERROR_MODULE_BUILD_FAILURE, zeModuleCreate(context, devices[0], &desc, &module, &log));
    CHECK(log == reinterpret_cast<ze_module_build_log_handle_t>(0x30));
}

SCENARIO(change_kernel) {
    uint32_t *values = shared(8);
    Kernel kernels[] = {increment(values), new_kernel("other int uint*")};
    ze_mutable_command_list_exp_desc_t is_mutable = {ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_DESC};
    List list = regular(0, &is_mutable);
    ze_mutable_command_id_exp_desc_t any = {ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_ID_EXP_DESC, nullptr, 0x7f};
    uint64_t id;
    OK(zeCommandListGetNextCommandIdWithKernelsExp(list, &any, 2, kernels, &id));
    launch(list, kernels[0]);
    close_and_run(list);

    int number = -2;
    ze_mutable_kernel_argument_exp_desc_t argument = {
        ZE_STRUCTURE_TYPE_MUTABLE_KERNEL_ARGUMENT_EXP_DESC, nullptr, id, 0, sizeof number, &number};
    ze_mutable_commands_exp_desc_t changes = {ZE_STRUCTURE_TYPE_MUTABLE_COMMANDS_EXP_DESC, &argument};
    OK(zeCommandListUpdateMutableCommandKernelsExp(list, 1, &id, &kernels[1]));
    OK(zeCommandListUpdateMutableCommandsExp(list, &changes));
    close_and_run(list);
}

// Prints the handles of a queue and of an immediate list, each of which changes hands.
SCENARIO(hand_over) {
    auto queue = new_queue();
    auto desc = queue_desc(IN_ORDER, COPY);
    desc.index = 1;
    desc.mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS;
    desc.priority = ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH;
    List list;
    CHECK(owner_creates(context, devices[0], &desc, &list));
    printf("%p %p", static_cast<void *>(queue), static_cast<void *>(list));
    CHECK(owner_destroys(queue));
    OK(zeCommandListDestroy(list));
    OK(zeCommandListDestroy(regular()));
    immediate();
}

SCENARIO(hostile_names) {
    new_kernel(R"(=cmd()\x1b[2J\x0a",x @evil*)");
    new_kernel("_ZTSN2ns5SaxpyIfEE");
}
