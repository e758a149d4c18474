#include "settings.h"

#include "failure.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_KERNEL_NS = 10000, DEFAULT_FIRST_TICK = 1000000 };

static const struct gpu_model MODELS[] = {
    // Arc B580
    {.name = "bmg",
     .pci_id = 0xe20b,
     .address_bits = 48,
     .timestamp_bits = 64,
     .ip_major = 20,
     .ip_minor = 1,
     .is_xe2 = true},
    // Arc A770
    {.name = "dg2", .pci_id = 0x56a0, .revision = 0x08, .address_bits = 48, .timestamp_bits = 36},
    // Data Center GPU Max 1100
    {.name = "pvc", .pci_id = 0x0bda, .revision = 0x2f, .address_bits = 57, .timestamp_bits = 36},
};

struct settings settings;

// An empty variable counts as unset.
static const char *text_setting(const char *name) {
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}

static uint64_t number_setting(const char *name, uint64_t default_value) {
    const char *text = text_setting(name);
    if (!text)
        return default_value;
    char *end;
    uint64_t value = strtoull(text, &end, 0);
    if (*end)
        fatal("%s=%s is not a number", name, text);
    return value;
}

static struct gpu_model model_setting(void) {
    const char *name = text_setting("FAKEXE_DEVICE");
    for (size_t i = 0; i < sizeof MODELS / sizeof *MODELS; i++)
        if (!name || !strcmp(name, MODELS[i].name))
            return MODELS[i];
    fatal("FAKEXE_DEVICE=%s is not bmg, dg2 or pvc", name);
}

void settings_read(void) {
    settings = (struct settings){
        .model = model_setting(),
        .kernel_ns = number_setting("FAKEXE_KERNEL_NS", DEFAULT_KERNEL_NS),
        .group_ns = number_setting("FAKEXE_GROUP_NS", 0),
        .first_tick = number_setting("FAKEXE_TICK0", DEFAULT_FIRST_TICK),
        .debug_level = number_setting("FAKEXE_DEBUG", 0),
    };
    const char *log = text_setting("FAKEXE_LOG");
    if (log && !(settings.kernel_log = fopen(log, "we")))
        fatal("cannot write FAKEXE_LOG=%s: %s", log, strerror(errno));
}
