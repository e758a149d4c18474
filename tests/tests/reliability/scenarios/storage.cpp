// What a program does to the place of its recording.
#include <sys/resource.h>
#include <sys/statvfs.h>

#include "numbered.hpp"

constexpr uint64_t CALLS = 1000000;

// Writes until the disk is full, and gives the number of bytes.
static size_t fill(const char *path) {
    static char zeros[4096];
    int file = open(path, O_WRONLY | O_CREAT, 0600);
    size_t total = 0;
    for (ssize_t written; (written = write(file, zeros, sizeof zeros)) > 0;)
        total += written;
    CHECK(errno == ENOSPC);
    return total;
}

// Only a test's own small file system may be filled.
static void check_disk_is_small() {
    struct statvfs disk;
    CHECK(statvfs("out", &disk) == 0 && disk.f_blocks * disk.f_frsize <= 16 << 20);
}

SCENARIO(writes_after_its_calls) {
    check_disk_is_small();
    call_as(0, CALLS);
    printf("%zu\n", fill("out/own"));
}

SCENARIO(fills_the_disk) {
    check_disk_is_small();
    call_as(0, 50000);
    fill("out/own");
    on_threads(20, [](uint32_t caller) { call_as(caller, CALLS / 20); });
}

SCENARIO(lowers_the_file_size_limit) {
    call_as(0, 50000);
    rlimit limit = {1 << 20, 1 << 20};
    CHECK(setrlimit(RLIMIT_FSIZE, &limit) == 0);
    on_threads(40, [](uint32_t caller) { call_as(caller, CALLS / 40); });
}

SCENARIO(removes_the_folder) {
    call_as(0, 50000);
    CHECK(system("rm -r out") == 0);
    call_as(0, 50000);
}
