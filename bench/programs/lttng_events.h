// The tracepoints of lttng.c. LTTng reads this file several times, with other meanings for its macros.

#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "lttng_events.h"

#if !defined(LTTNG_EVENTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define LTTNG_EVENTS_H

#include <lttng/tracepoint.h>

LTTNG_UST_TRACEPOINT_EVENT(bench, entry, LTTNG_UST_TP_ARGS(void *, handle),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_integer_hex(uintptr_t, handle,
                                                                           (uintptr_t)handle)))
LTTNG_UST_TRACEPOINT_EVENT(bench, exit, LTTNG_UST_TP_ARGS(uint32_t, result),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_integer_hex(uint32_t, result, result)))

#endif

#include <lttng/tracepoint-event.h>
