/* A client that reaches the loader as a statically linked loader does: it opens it, looks up its private
 * initialiser, fetches tables into memory of its own, and calls the exported functions.
 *
 * For each getter in TABLES it prints what became of the slots of an oversized table:
 * '.' untouched, '0' null, 'T' a function of the trace layer, 'x' any other function. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <level_zero/ze_ddi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client.h"

enum { SLOTS = 96, MOST_COMPONENTS = 8 };

static char guard;

static char describe(void *slot) {
    Dl_info found;
    if (slot == &guard)
        return '.';
    if (!slot)
        return '0';
    return dladdr(slot, &found) && strstr(found.dli_fname, "libze_trace_layer") ? 'T' : 'x';
}

static void print_table(void *loader, const char *name, ze_api_version_t version) {
    ze_result_t (*get)(ze_api_version_t, void **) = dlsym(loader, name);
    if (!get)
        return;
    void *slots[SLOTS];
    for (int i = 0; i < SLOTS; i++)
        slots[i] = &guard;
    get(version, slots);
    for (int i = 0; i < SLOTS; i++)
        putchar(describe(slots[i]));
    printf(" %s\n", name);
}

int client_run(void) {
    void *loader = dlopen("libze_loader.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!loader)
        return 1;
    ze_result_t (*initialise)(void) = dlsym(loader, "zeLoaderInit");
    __typeof__(zelLoaderGetVersions) *versions = dlsym(loader, "zelLoaderGetVersionsInternal");
    zel_component_version_t components[MOST_COMPONENTS];
    size_t count = MOST_COMPONENTS;
    if (initialise() || versions(&count, components))
        return 1;
    ze_api_version_t version = getenv("OLDEST_API") ? ZE_API_VERSION_1_0 : components[0].spec_version;

    char *tables = getenv("TABLES");
    for (char *name; (name = strsep(&tables, " "));)
        print_table(loader, name, version);

    ze_driver_dditable_t driver = {0};
    ze_device_dditable_t device = {0};
    ze_pfnGetDriverProcAddrTable_t get_driver = dlsym(loader, "zeGetDriverProcAddrTable");
    ze_pfnGetDeviceProcAddrTable_t get_device = dlsym(loader, "zeGetDeviceProcAddrTable");
    for (int again = 0; again < 3; again++) {
        if (get_driver(version, &driver) || get_device(version, &device))
            return 1;
    }
    ze_pfnInit_t init = dlsym(loader, "zeInit");
    ze_pfnDriverGet_t get_drivers = dlsym(loader, "zeDriverGet");
    ze_pfnDeviceGet_t get_devices = dlsym(loader, "zeDeviceGet");
    ze_driver_handle_t first;
    uint32_t drivers = 1, devices = 0;
    return init(0) || get_drivers(&drivers, &first) || get_devices(first, &devices, NULL);
}
