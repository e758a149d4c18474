// A library that takes ownership of what it is handed, as a runtime may.
#include <level_zero/ze_api.h>

int take_over(ze_event_handle_t event, ze_command_list_handle_t list) {
    return zeEventDestroy(event) != ZE_RESULT_SUCCESS || zeCommandListDestroy(list) != ZE_RESULT_SUCCESS;
}
