/* The `./app` of the manual, with the kernels that the manual names.
 *
 * With APP_HANGS set it ends in a loop that polls an event which nothing signals, and makes the file
 * `hanging` once it has. */
#include <stdint.h>
#include <unistd.h>

#include "export/gpu.h"

enum { SEED_ARGUMENTS = 3, POLLS_OF_A_HANG = 10, POLL_MICROSECONDS = 1000 };

static void run_rng(const struct gpu *gpu) {
    ze_kernel_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "rng_fill"};
    ze_kernel_handle_t kernel;
    ZE(zeKernelCreate(gpu->module, &desc, &kernel));
    ZE(zeKernelSetGroupSize(kernel, 1, 1, 1));
    for (uint32_t index = 0; index < SEED_ARGUMENTS; index++)
        ZE(zeKernelSetArgumentValue(kernel, index, sizeof index, &index));
    ZE(zeCommandListAppendLaunchKernel(gpu->list, kernel, &(ze_group_count_t){1, 1, 1}, NULL, 0, NULL));
    ZE(zeKernelDestroy(kernel));
}

static void hang(const struct gpu *gpu) {
    ze_event_pool_desc_t pool_desc = {
        .stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE, .count = 1};
    ze_event_pool_handle_t pool;
    ze_event_handle_t event;
    ZE(zeEventPoolCreate(gpu->context, &pool_desc, 0, NULL, &pool));
    ZE(zeEventCreate(pool, &(ze_event_desc_t){.stype = ZE_STRUCTURE_TYPE_EVENT_DESC}, &event));
    for (long polls = 0; zeEventQueryStatus(event) == ZE_RESULT_NOT_READY; polls++) {
        if (polls == POLLS_OF_A_HANG)
            fclose(fopen("hanging", "w"));
        usleep(POLL_MICROSECONDS);
    }
}

int main(void) {
    struct gpu gpu = open_gpu("gemm\nrng_fill uint uint uint");
    run_rng(&gpu);
    run_kernel(&gpu, "gemm");
    if (getenv("APP_HANGS"))
        hang(&gpu);
    ZE(zeCommandListDestroy(gpu.list));
    ZE(zeModuleDestroy(gpu.module));
    ZE(zeContextDestroy(gpu.context));
}
