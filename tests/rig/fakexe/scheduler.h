// The queues, and the one thread that runs their jobs in turn. Queue ids are never used again.
#pragma once

#include <stdint.h>

void scheduler_start(void);

// One lock guards the queues, the buffers and the address space.
void gpu_lock(void);
void gpu_unlock(void);

// The caller of these holds the lock. They return 0 or an errno value.
int queue_create(uint32_t *id);
int queue_destroy(uint32_t id);
// At the job's end `fence_value` is stored at the GPU address `fence`, unless that is zero.
int queue_submit(uint32_t id, uint64_t batch, uint64_t fence, uint64_t fence_value);
