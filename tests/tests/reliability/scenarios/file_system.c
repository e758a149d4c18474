/* A preloaded file system with the fault that FILE_SYSTEM names: no-map, no-allocate or slow. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SLOW_WRITES = 20, SLOW_WRITE_US = 50000, LARGE_WRITE_BYTES = 4096 };

static bool strikes(const char *fault, int file) {
    char link[32], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    return file >= 0 && !strcmp(getenv("FILE_SYSTEM"), fault) && readlink(link, path, sizeof path - 1) > 0 &&
           strstr(path, ".zetrace");
}

void *mmap64(void *address, size_t size, int access, int flags, int file, off64_t offset) {
    if (!strikes("no-map", file))
        return (void *)syscall(SYS_mmap, address, size, access, flags, file, offset);
    errno = ENODEV;
    return MAP_FAILED;
}

void *mmap(void *, size_t, int, int, int, off_t) __attribute__((alias("mmap64")));

int posix_fallocate(int file, off_t offset, off_t size) {
    if (strikes("no-allocate", file))
        return EOPNOTSUPP;
    return syscall(SYS_fallocate, file, 0, offset, size) ? errno : 0;
}

ssize_t pwrite64(int file, const void *bytes, size_t size, off64_t offset) {
    static _Atomic int slow_writes;
    if (size > LARGE_WRITE_BYTES && strikes("slow", file) && slow_writes++ < SLOW_WRITES)
        usleep(SLOW_WRITE_US);
    return syscall(SYS_pwrite64, file, bytes, size, offset);
}
