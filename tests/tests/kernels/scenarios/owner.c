// A library that ends what the program made and makes what the program ends, as a runtime does.
#include <level_zero/ze_api.h>

// The comparisons keep these from being tail calls, which leave no frame on the stack.
int owner_destroys(ze_command_queue_handle_t queue) {
    return zeCommandQueueDestroy(queue) == ZE_RESULT_SUCCESS;
}

int owner_creates(ze_context_handle_t context, ze_device_handle_t device, const ze_command_queue_desc_t *desc,
                  ze_command_list_handle_t *list) {
    return zeCommandListCreateImmediate(context, device, desc, list) == ZE_RESULT_SUCCESS;
}
