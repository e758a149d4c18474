#include "buffers.h"

#include "failure.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FILE_BYTES (INT64_C(1) << 40)
enum { BARRIER_PAGE_OFFSET = HOST_PAGE_BYTES, FIRST_BUFFER_OFFSET = 2 << 20 };

struct buffer {
    uint64_t offset, bytes;
};

static int file_descriptor = -1;
static ino_t file_inode;
static char *file_memory;
static uint64_t next_offset = FIRST_BUFFER_OFFSET;
// Handle n is at index n - 1.
static struct buffer *buffers;
static uint32_t buffer_count;

void buffers_start(void) {
    struct stat file;
    file_descriptor = memfd_create("fakexe", MFD_CLOEXEC);
    if (file_descriptor < 0 || ftruncate(file_descriptor, FILE_BYTES) || fstat(file_descriptor, &file))
        fatal("cannot create the GPU's memory: %s", strerror(errno));
    file_inode = file.st_ino;
    file_memory =
        mmap(NULL, FILE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, file_descriptor, 0);
    if (file_memory == MAP_FAILED)
        fatal("cannot map the GPU's memory: %s", strerror(errno));
}

int device_file_open(void) {
    return fcntl(file_descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

bool is_device_file(const struct stat *file) {
    return file->st_size == FILE_BYTES && file->st_ino == file_inode;
}

int buffer_create(uint64_t bytes, uint32_t *handle) {
    if (bytes > FILE_BYTES - next_offset)
        return ENOMEM;
    bytes = (bytes + DEVICE_PAGE_BYTES - 1) / DEVICE_PAGE_BYTES * DEVICE_PAGE_BYTES;
    buffers = resize_array(buffers, buffer_count + 1, sizeof *buffers);
    buffers[buffer_count] = (struct buffer){next_offset, bytes};
    next_offset += bytes;
    *handle = ++buffer_count;
    return 0;
}

int buffer_close(uint32_t handle) {
    if (!handle || handle > buffer_count)
        return EINVAL;
    struct buffer buffer = buffers[handle - 1];
    fallocate(file_descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, buffer.offset, buffer.bytes);
    return 0;
}

uint64_t buffer_file_offset(uint32_t handle) {
    return handle ? buffers[handle - 1].offset : BARRIER_PAGE_OFFSET;
}

char *buffer_memory(uint32_t handle) {
    return file_memory + buffer_file_offset(handle);
}
