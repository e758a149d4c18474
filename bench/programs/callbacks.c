// The loader's own tracing layer, with an empty prologue and epilogue on each function that is measured.

#include "harness.h"

#include <level_zero/layers/zel_tracing_api.h>
#include <level_zero/layers/zel_tracing_register_cb.h>
#include <stdbool.h>

#define UNUSED __attribute__((unused))

static void do_nothing(void *params UNUSED, ze_result_t result UNUSED, void *tracer UNUSED,
                       void **call UNUSED) {}

static void note_call(ze_driver_get_api_version_params_t *params UNUSED, ze_result_t result UNUSED,
                      void *called, void **call UNUSED) {
    *(bool *)called = true;
}

// Each function has its own type of callback, which differs only in what `params` points to.
#define REGISTER(function)                                                                                   \
    for (zel_tracer_reg_t side = ZEL_REGISTER_PROLOGUE; side <= ZEL_REGISTER_EPILOGUE; side++)               \
    CHECK(zelTracer##function##RegisterCallback(tracer, side, (void *)do_nothing))

void register_empty_callbacks(ze_driver_handle_t driver) {
    static bool called;
    zel_tracer_desc_t desc = {.stype = ZEL_STRUCTURE_TYPE_TRACER_DESC, .pUserData = &called};
    zel_tracer_handle_t tracer;
    CHECK(zelTracerCreate(&desc, &tracer));
    REGISTER(EventQueryStatus);
    REGISTER(EventHostReset);
    REGISTER(KernelSetArgumentValue);
    REGISTER(KernelSetGroupSize);
    REGISTER(CommandListAppendLaunchKernel);
    REGISTER(CommandListAppendLaunchKernelWithArguments);
    REGISTER(CommandListHostSynchronize);
    REGISTER(CommandListImmediateAppendCommandListsExp);
    REGISTER(CommandQueueExecuteCommandLists);
    REGISTER(CommandQueueSynchronize);
    CHECK(zelTracerDriverGetApiVersionRegisterCallback(tracer, ZEL_REGISTER_EPILOGUE, note_call));
    CHECK(zelTracerSetEnabled(tracer, true));

    ze_api_version_t version;
    ZE(zeDriverGetApiVersion(driver, &version));
    if (!called)
        fail("the loader's tracing layer calls no callback");
}
