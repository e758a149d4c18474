// Buffer objects: ranges of one sparse memory file, which is also the GPU's device file. The
// driver therefore maps a buffer with a plain mmap. Ranges and handles are never used again.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

enum { DEVICE_PAGE_BYTES = 64 << 10, HOST_PAGE_BYTES = 4 << 10 };

void buffers_start(void);

// A new descriptor of the device file.
int device_file_open(void);
bool is_device_file(const struct stat *file);

// These return 0 or an errno value.
int buffer_create(uint64_t bytes, uint32_t *handle);
int buffer_close(uint32_t handle);

// Handle 0 stands for the page that the driver maps to use as a PCI barrier.
uint64_t buffer_file_offset(uint32_t handle);
char *buffer_memory(uint32_t handle);
