/* A client that is linked to the loader. It prints all that a layer could disturb. */
#include <level_zero/ze_api.h>
#include <stdio.h>
#include <stdlib.h>

#include "client.h"

enum { MOST = 8 };

int client_run(void) {
    ze_result_t result = zeInit(0);
    printf("zeInit %#x\n", result);
    if (result != ZE_RESULT_SUCCESS)
        return 1;

    ze_driver_handle_t drivers[MOST];
    uint32_t count = 0;
    if (zeDriverGet(&count, NULL) || count > MOST || zeDriverGet(&count, drivers))
        return 1;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t devices = 0;
        if (zeDeviceGet(drivers[i], &devices, NULL))
            return 1;
        printf("driver with %u devices\n", devices);
    }

    /* Only the validation layer objects to this flag. */
    ze_context_desc_t bad = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC, .flags = 0x4000};
    ze_context_handle_t context;
    printf("zeContextCreate %#x\n", zeContextCreate(drivers[0], &bad, &context));

    zel_component_version_t components[MOST];
    size_t listed = 0;
    if (zelLoaderGetVersions(&listed, NULL) || listed > MOST)
        return 1;
    if (zelLoaderGetVersions(&listed, components))
        return 1;
    for (size_t i = 0; i < listed; i++)
        printf("component %s\n", components[i].component_name);

    const char *validation = getenv("ZE_ENABLE_VALIDATION_LAYER");
    printf("ZE_ENABLE_VALIDATION_LAYER %s\n", validation ? validation : "unset");
    return 0;
}
