// The C library's functions that fakexe replaces: its only exports. They hand out the device file,
// serve its requests, and send the GPU's paths in /dev and /sys to the folder in FAKEXE_FS, which
// make-device-files writes. Everything else passes through.
#include "buffers.h"
#include "gpu_clock.h"
#include "requests.h"
#include "scheduler.h"
#include "settings.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

// The C library's own version of a function.
#define NEXT(function)                                                                                       \
    ({                                                                                                       \
        static __typeof__(function) *next;                                                                   \
        if (!next)                                                                                           \
            next = dlsym(RTLD_NEXT, #function);                                                              \
        next;                                                                                                \
    })

#define LAST_ARGUMENT(type, previous)                                                                        \
    ({                                                                                                       \
        va_list arguments;                                                                                   \
        va_start(arguments, previous);                                                                       \
        type value = va_arg(arguments, type);                                                                \
        va_end(arguments);                                                                                   \
        value;                                                                                               \
    })

#define REDIRECTED(path) redirect(path, (char[PATH_MAX]){0})

#define PCI_ADDRESS "0000:7b:00.0"
enum { DRM_DEVICE_MAJOR = 226, RENDER_NODE_MINOR = 128 };

static const char *const GPU_PATH_PREFIXES[] = {
    "/dev/dri",
    "/sys/class/drm",
    "/sys/dev/char/226:",
    "/sys/bus/pci/devices/" PCI_ADDRESS,
    "/sys/devices/pci0000:78",
    NULL,
};

static const char *redirect(const char *path, char buffer[PATH_MAX]) {
    const char *folder = getenv("FAKEXE_FS");
    for (const char *const *prefix = GPU_PATH_PREFIXES; folder && path && *prefix; prefix++)
        if (!strncmp(path, *prefix, strlen(*prefix))) {
            snprintf(buffer, PATH_MAX, "%s%s", folder, path);
            return buffer;
        }
    return path;
}

static bool is_render_node(const char *path) {
    return !strcmp(path, "/dev/dri/renderD128") ||
           !strcmp(path, "/dev/dri/by-path/pci-" PCI_ADDRESS "-render");
}

static void power_on(void) {
    settings_read();
    buffers_start();
    gpu_clock_start();
    scheduler_start();
}

EXPORT int open(const char *path, int flags, ...) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!is_render_node(path))
        return NEXT(open)(REDIRECTED(path), flags, LAST_ARGUMENT(mode_t, flags));
    pthread_once(&once, power_on);
    return device_file_open();
}

EXPORT int fstat(int descriptor, struct stat *file) {
    int result = syscall(SYS_fstat, descriptor, file);
    if (!result && is_device_file(file))
        file->st_rdev = makedev(DRM_DEVICE_MAJOR, RENDER_NODE_MINOR);
    return result;
}

EXPORT int ioctl(int descriptor, unsigned long request, ...) {
    void *argument = LAST_ARGUMENT(void *, request);
    struct stat file;
    if (_IOC_TYPE(request) != DRM_IOCTL_BASE || syscall(SYS_fstat, descriptor, &file) ||
        !is_device_file(&file))
        return syscall(SYS_ioctl, descriptor, request, argument);
    gpu_lock();
    int error = handle_request(request, argument);
    gpu_unlock();
    if (!error)
        return 0;
    errno = error;
    return -1;
}

EXPORT DIR *opendir(const char *path) {
    return NEXT(opendir)(REDIRECTED(path));
}

EXPORT int access(const char *path, int mode) {
    return NEXT(access)(REDIRECTED(path), mode);
}

EXPORT int stat(const char *path, struct stat *file) {
    return NEXT(stat)(REDIRECTED(path), file);
}

EXPORT ssize_t readlink(const char *path, char *target, size_t size) {
    return NEXT(readlink)(REDIRECTED(path), target, size);
}

EXPORT FILE *fopen(const char *path, const char *mode) {
    return NEXT(fopen)(REDIRECTED(path), mode);
}

EXPORT FILE *fopen64(const char *path, const char *mode) {
    return NEXT(fopen64)(REDIRECTED(path), mode);
}

// The fortified `realpath`, which is the one that Debian's build of the driver calls.
EXPORT char *__realpath_chk(const char *path, char *resolved, size_t size __attribute__((unused))) {
    return realpath(REDIRECTED(path), resolved);
}
