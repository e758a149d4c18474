/* The first device of the software driver, with a module and an immediate list. */
#pragma once

#include <level_zero/ze_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ZE(call)                                                                                             \
    do {                                                                                                     \
        if ((call) != ZE_RESULT_SUCCESS) {                                                                   \
            fprintf(stderr, "%s failed\n", #call);                                                           \
            exit(1);                                                                                         \
        }                                                                                                    \
    } while (0)

struct gpu {
    ze_context_handle_t context;
    ze_module_handle_t module;
    ze_command_list_handle_t list;
};

static inline struct gpu open_gpu(const char *module_text) {
    struct gpu gpu;
    ze_driver_handle_t driver;
    ze_device_handle_t device;
    uint32_t count = 1;
    ZE(zeInit(0));
    ZE(zeDriverGet(&count, &driver));
    ZE(zeDeviceGet(driver, &count, &device));
    ze_context_desc_t context = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    ZE(zeContextCreate(driver, &context, &gpu.context));
    ze_module_desc_t module = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                               .inputSize = strlen(module_text),
                               .pInputModule = (const uint8_t *)module_text};
    ZE(zeModuleCreate(gpu.context, device, &module, &gpu.module, NULL));
    ze_command_queue_desc_t queue = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                     .mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS};
    ZE(zeCommandListCreateImmediate(gpu.context, device, &queue, &gpu.list));
    return gpu;
}

/* Runs a kernel without parameters to its end. */
static inline void run_kernel(const struct gpu *gpu, const char *name) {
    ze_kernel_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name};
    ze_kernel_handle_t kernel;
    ze_group_count_t groups = {1, 1, 1};
    ZE(zeKernelCreate(gpu->module, &desc, &kernel));
    ZE(zeKernelSetGroupSize(kernel, 1, 1, 1));
    ZE(zeCommandListAppendLaunchKernel(gpu->list, kernel, &groups, NULL, 0, NULL));
    ZE(zeKernelDestroy(kernel));
}
