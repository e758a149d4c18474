// Programs that pause, mark ranges and outrun a ring.
#include <atomic>
#include <csignal>
#include <thread>
#include <unistd.h>

#include "fixture.hpp"
#include "zetrace.h"

static void launch_groups(List list, Kernel kernel, uint32_t groups, Event signal = nullptr) {
    ze_group_count_t count = {groups, 1, 1};
    OK(zeCommandListAppendLaunchKernel(list, kernel, &count, signal, 0, nullptr));
}

// A kernel with groups of 8, whose second argument is 42.
static Kernel shaped(const std::string &name) {
    Kernel kernel = new_kernel((name + " uint* int").c_str());
    uint32_t *values = shared(64) + 4, answer = 42;
    OK(zeKernelSetGroupSize(kernel, 8, 1, 1));
    OK(zeKernelSetArgumentValue(kernel, 0, sizeof values, &values));
    OK(zeKernelSetArgumentValue(kernel, 1, sizeof answer, &answer));
    return kernel;
}

// A kernel, a list and a graph that each launch in a shape of their own.
struct Prepared {
    List list = immediate(), stored = regular();
    ze_command_queue_handle_t queue = new_queue();
    Kernel direct = shaped("direct");
    ze_executable_graph_handle_t graph;

    Prepared() {
        Kernel listed = shaped("listed");
        launch_groups(stored, listed, 3);
        OK(zeCommandListClose(stored));
        OK(zeKernelSetGroupSize(listed, 2, 1, 1));
        ze_graph_handle_t captured;
        OK(zeCommandListBeginGraphCaptureExt(list, nullptr));
        launch_groups(list, shaped("graphed"), 4);
        OK(zeCommandListEndGraphCaptureExt(list, nullptr, &captured));
        OK(zeGraphInstantiateExt(captured, nullptr, &graph));
        OK(zeGraphDestroyExt(captured));
    }

    // Each runs twice, back to back.
    void submit() {
        for (int round = 0; round < 2; round++) {
            launch_groups(list, direct, 2);
            OK(zeCommandListAppendGraphExt(list, graph, nullptr, nullptr, 0, nullptr));
            OK(zeCommandQueueExecuteCommandLists(queue, 1, &stored, nullptr));
        }
    }

    void run() {
        submit();
        OK(zeCommandListHostSynchronize(list, FOREVER));
        OK(zeCommandQueueSynchronize(queue, FOREVER));
    }
};

// Makes, uses and ends objects of each kind, with values that do not compress away.
static void churn(int rounds) {
    List list = immediate(), stored = regular();
    Kernel kernel = shaped("churn");
    auto pool = new_pool(0);
    for (int round = 0; round < rounds; round++) {
        uint32_t *memory = shared(1);
        Event event = event_in(pool);
        for (int value = 0; value < 50; value++) {
            uint32_t noise = rand();
            OK(zeKernelSetArgumentValue(kernel, 1, sizeof noise, &noise));
        }
        launch(stored, kernel);
        OK(zeCommandListReset(stored));
        launch(list, kernel, event);
        OK(zeCommandListHostSynchronize(list, FOREVER));
        OK(zeEventDestroy(event));
        OK(zeMemFree(context, memory));
    }
}

// Creates the file `atN`, and waits for the test to create `goN`.
static void meet(int number) {
    fclose(fopen(("at" + std::to_string(number)).c_str(), "w"));
    while (access(("go" + std::to_string(number)).c_str(), F_OK) != 0)
        usleep(1000);
}

SCENARIO(plain) {
    Prepared().run();
}

SCENARIO(resumes) {
    Prepared work;
    work.submit();
    zetrace_resume();
    work.submit();
    zetrace_pause();
    work.run();
}

SCENARIO(pauses_under_appends) {
    std::atomic<bool> done = false;
    std::thread toggler([&] {
        for (; !done; usleep(50))
            zetrace_pause(), usleep(50), zetrace_resume();
    });
    Prepared work;
    List unordered = immediate(queue_desc());
    Event events[] = {new_event(), new_event(TIMESTAMPS)};
    for (int round = 0; round < 300; round++) {
        work.submit();
        for (List list : {work.list, unordered})
            for (Event event : events) {
                launch_groups(list, work.direct, 2, event);
                OK(zeEventHostSynchronize(event, FOREVER));
                OK(zeEventHostReset(event));
            }
    }
    done = true;
    toggler.join();
    work.run();
}

SCENARIO(ranges) {
    zetrace_pop();
    zetrace_push("outer \"quoted\"");
    zetrace_pause();
    zetrace_push("unseen");
    zetrace_resume();
    zetrace_push("inner");
    shared(1);
    zetrace_pop();
    zetrace_pop();
    zetrace_pop();
    zetrace_push("open");
}

SCENARIO(outruns) {
    zetrace_push("whole job");
    Prepared work;
    launch(immediate(), shaped("stuck"), nullptr, new_event());
    std::thread other(churn, 6000);
    churn(6000);
    other.join();
    work.run();
    if (getenv("KILLED"))
        raise(SIGKILL);
}

SCENARIO(mutates) {
    ze_mutable_command_list_exp_desc_t is_mutable = {ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_DESC};
    ze_mutable_command_id_exp_desc_t any = {ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_ID_EXP_DESC, nullptr, 0x3f};
    List list = regular(0, &is_mutable);
    uint64_t id;
    OK(zeCommandListGetNextCommandIdExp(list, &any, &id));
    launch(list, shaped("listed"));
    for (int round = 40000; round >= 0; round--) {
        ze_group_count_t groups = {round ? 1 + rand() % 60000u : 3, 1, 1};
        ze_mutable_group_count_exp_desc_t count = {ZE_STRUCTURE_TYPE_MUTABLE_GROUP_COUNT_EXP_DESC, 0, id,
                                                   &groups};
        ze_mutable_commands_exp_desc_t changes = {ZE_STRUCTURE_TYPE_MUTABLE_COMMANDS_EXP_DESC, &count};
        OK(zeCommandListClose(list));
        OK(zeCommandListUpdateMutableCommandsExp(list, &changes));
    }
    churn(4000);
    close_and_run(list);
}

SCENARIO(controlled) {
    Prepared work;
    for (int phase = 0; phase < 3; phase++) {
        meet(phase);
        work.run();
    }
    meet(3);
}

SCENARIO(churns_until_told) {
    Prepared work;
    churn(6000);
    std::thread([] { churn(INT32_MAX); }).detach();
    meet(0);
    _Exit(0);
}

__attribute__((noinline)) void allocate_here() {
    *shared(1) = 1;
}

SCENARIO(allocates) {
    allocate_here();
    new_queue();
}
