// Preloaded, it puts a pair of LTTng-UST tracepoints around the cheap calls, with the handle and the result.

#define _GNU_SOURCE
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_events.h"

#include <dlfcn.h>
#include <level_zero/ze_api.h>

static __typeof__(&zeEventQueryStatus) query;
static __typeof__(&zeKernelSetArgumentValue) set_argument;

void start_baseline(void) {
    query = dlsym(RTLD_NEXT, "zeEventQueryStatus");
    set_argument = dlsym(RTLD_NEXT, "zeKernelSetArgumentValue");
}

ze_result_t zeEventQueryStatus(ze_event_handle_t event) {
    lttng_ust_tracepoint(bench, entry, event);
    ze_result_t result = query(event);
    lttng_ust_tracepoint(bench, exit, result);
    return result;
}

ze_result_t zeKernelSetArgumentValue(ze_kernel_handle_t kernel, uint32_t index, size_t size,
                                     const void *value) {
    lttng_ust_tracepoint(bench, entry, kernel);
    ze_result_t result = set_argument(kernel, index, size, value);
    lttng_ust_tracepoint(bench, exit, result);
    return result;
}
