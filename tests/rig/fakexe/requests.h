// The requests that the driver makes of the device file. Each returns 0 or an errno value.
#pragma once

// Sid's headers use this attribute macro, which older kernel headers lack.
#include <linux/stddef.h>
#ifndef __counted_by
#define __counted_by(member)
#endif
#include <drm/xe_drm.h>

// The caller holds the GPU's lock.
int handle_request(unsigned request, void *argument);
int answer_query(struct drm_xe_device_query *query);
