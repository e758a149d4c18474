#include "requests.h"

#include "address_space.h"
#include "buffers.h"
#include "failure.h"
#include "gpu_clock.h"
#include "scheduler.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { ONLY_ADDRESS_SPACE_ID = 1, FENCE_POLL_MICROSECONDS = 20 };

static int report_version(struct drm_version *version) {
    static const char NAME[] = "xe";
    if (version->name_len >= sizeof NAME)
        strcpy(version->name, NAME);
    version->name_len = strlen(NAME);
    return 0;
}

static void bind_range(const struct drm_xe_vm_bind_op *range) {
    switch (range->op) {
    case DRM_XE_VM_BIND_OP_PREFETCH:
        break;
    case DRM_XE_VM_BIND_OP_UNMAP:
        gpu_unmap(range->addr, range->range);
        break;
    case DRM_XE_VM_BIND_OP_MAP_USERPTR:
        gpu_map(range->addr, range->range, (char *)range->userptr);
        break;
    default:
        gpu_map(range->addr, range->range, range->obj ? buffer_memory(range->obj) + range->obj_offset : NULL);
    }
}

static int bind_ranges(const struct drm_xe_vm_bind *bind) {
    const struct drm_xe_vm_bind_op *ranges =
        bind->num_binds > 1 ? (void *)bind->vector_of_binds : &bind->bind;
    for (uint32_t i = 0; i < bind->num_binds; i++)
        bind_range(&ranges[i]);
    // A bind's fences are host addresses, unlike a job's.
    const struct drm_xe_sync *fences = (void *)bind->syncs;
    for (uint32_t i = 0; i < bind->num_syncs; i++)
        __atomic_store_n((uint64_t *)fences[i].addr, fences[i].timeline_value, __ATOMIC_RELEASE);
    return 0;
}

static int execute(const struct drm_xe_exec *job) {
    struct drm_xe_sync fence = job->num_syncs ? *(struct drm_xe_sync *)job->syncs : (struct drm_xe_sync){0};
    return queue_submit(job->exec_queue_id, job->address, fence.addr, fence.timeline_value);
}

static bool fence_is_reached(const struct drm_xe_wait_user_fence *wait) {
    uint64_t value = __atomic_load_n((uint64_t *)wait->addr, __ATOMIC_ACQUIRE) & wait->mask;
    uint64_t wanted = wait->value & wait->mask;
    bool holds[] = {
        [DRM_XE_UFENCE_WAIT_OP_EQ] = value == wanted, [DRM_XE_UFENCE_WAIT_OP_NEQ] = value != wanted,
        [DRM_XE_UFENCE_WAIT_OP_GT] = value > wanted,  [DRM_XE_UFENCE_WAIT_OP_GTE] = value >= wanted,
        [DRM_XE_UFENCE_WAIT_OP_LT] = value < wanted,  [DRM_XE_UFENCE_WAIT_OP_LTE] = value <= wanted,
    };
    return holds[wait->op];
}

static int wait_for_fence(const struct drm_xe_wait_user_fence *wait) {
    uint64_t start_ns = host_now_ns();
    while (!fence_is_reached(wait)) {
        if (wait->timeout >= 0 && host_now_ns() - start_ns >= (uint64_t)wait->timeout)
            return ETIME;
        gpu_unlock();
        usleep(FENCE_POLL_MICROSECONDS);
        gpu_lock();
    }
    return 0;
}

int handle_request(unsigned request, void *argument) {
    union {
        struct drm_xe_vm_create new_address_space;
        struct drm_xe_gem_create new_buffer;
        struct drm_gem_close old_buffer;
        struct drm_xe_gem_mmap_offset buffer_mapping;
        struct drm_xe_exec_queue_create new_queue;
        struct drm_xe_exec_queue_destroy old_queue;
        struct drm_xe_exec_queue_get_property queue_property;
    } *as = argument;

    switch (request) {
    case DRM_IOCTL_VERSION:
        return report_version(argument);
    case DRM_IOCTL_XE_DEVICE_QUERY:
        return answer_query(argument);
    case DRM_IOCTL_XE_VM_CREATE:
        as->new_address_space.vm_id = ONLY_ADDRESS_SPACE_ID;
        return 0;
    case DRM_IOCTL_XE_VM_DESTROY:
        return 0;
    case DRM_IOCTL_XE_VM_BIND:
        return bind_ranges(argument);
    case DRM_IOCTL_XE_GEM_CREATE:
        return buffer_create(as->new_buffer.size, &as->new_buffer.handle);
    case DRM_IOCTL_GEM_CLOSE:
        return buffer_close(as->old_buffer.handle);
    case DRM_IOCTL_XE_GEM_MMAP_OFFSET:
        as->buffer_mapping.offset = buffer_file_offset(as->buffer_mapping.handle);
        return 0;
    case DRM_IOCTL_XE_EXEC_QUEUE_CREATE:
        return queue_create(&as->new_queue.exec_queue_id);
    case DRM_IOCTL_XE_EXEC_QUEUE_DESTROY:
        return queue_destroy(as->old_queue.exec_queue_id);
    case DRM_IOCTL_XE_EXEC_QUEUE_GET_PROPERTY:
        // The only property is whether the queue is banned.
        as->queue_property.value = false;
        return 0;
    case DRM_IOCTL_XE_EXEC:
        return execute(argument);
    case DRM_IOCTL_XE_WAIT_USER_FENCE:
        return wait_for_fence(argument);
    default:
        debug(DEBUG_UNKNOWN, "unknown ioctl %#x", request);
        return EINVAL;
    }
}
