/* A loader of any version (-DMINOR, -DPATCH), for what no packaged one does. It has a function and a table
 * that no specification has, and lacks functions that its version should have.
 *
 * For some tables it prints which slots the layer changed ('T'), left null ('0') or left alone ('.'). */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client.h"

enum { SLOTS = 12, NO_SLOT = -1 };

/* The layer goes by these exports. The public headers declare them with other types. */
#define EXPORT(name)                                                                                         \
    int mock_##name(void) __asm__(#name);                                                                    \
    int mock_##name(void) {                                                                                  \
        return 0;                                                                                            \
    }
EXPORT(zeInit)
EXPORT(zeFenceCreate)
EXPORT(zeFenceDestroy)
EXPORT(zeFenceFutureExt)
EXPORT(zeCommandListCreateCloneExp)
EXPORT(zeFutureCreate)

ze_result_t zelLoaderGetVersionsInternal(size_t *count, zel_component_version_t *components) {
    (void)count;
    *components = (zel_component_version_t){"loader", ZE_API_VERSION_1_11, {1, MINOR, PATCH}};
    return ZE_RESULT_SUCCESS;
}

static int driver_function(void) {
    return 0;
}

/* Fetches a table twice into the same memory, and returns its first slot. */
static void *fetch(void *layer, const char *name, int null_slot) {
    void *slots[SLOTS], *first[SLOTS];
    for (int i = 0; i < SLOTS; i++)
        slots[i] = i == null_slot ? NULL : driver_function;
    for (int pass = 0; pass < 2; pass++) {
        memcpy(first, slots, sizeof slots);
        ze_result_t (*get)(ze_api_version_t, void **) = dlsym(layer, name);
        if (!get || get(ZE_API_VERSION_1_11, slots))
            abort();
    }
    if (memcmp(first, slots, sizeof slots))
        abort();
    for (int i = 0; i < SLOTS; i++)
        putchar(!slots[i] ? '0' : slots[i] == driver_function ? '.' : 'T');
    printf(" %s\n", name);
    return slots[0];
}

int client_run(void) {
    if (!getenv("ZE_ENABLE_VALIDATION_LAYER"))
        return 1;
    void *layer = dlopen("libze_validation_layer.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!layer)
        return 1;
    ze_result_t (*init)(ze_init_flags_t) = fetch(layer, "zeGetGlobalProcAddrTable", NO_SLOT);
    fetch(layer, "zeGetFenceProcAddrTable", 1);
    fetch(layer, "zeGetCommandListExpProcAddrTable", NO_SLOT);
    fetch(layer, "zeGetFutureProcAddrTable", NO_SLOT);
    return init(0) || dlclose(layer);
}
