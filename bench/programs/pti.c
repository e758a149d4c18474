// Preloaded, it has Intel PTI collect its view of the driver's calls and of the kernels. PTI writes no file,
// so this counts the records, and at exit writes the counts to pti.json.

#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { BUFFER_BYTES = 1 << 20 };

// PyPI's package has no headers.
enum view { KERNEL_VIEW = 1, DRIVER_API_VIEW = 3, VIEWS };
int ptiViewSetCallbacks(void (*requested)(uint8_t **, size_t *),
                        void (*completed)(uint8_t *, size_t, size_t));
int ptiViewEnable(enum view view);
int ptiViewDisable(enum view view);
int ptiViewGetNextRecord(uint8_t *buffer, size_t used, uint32_t **record);
int ptiFlushAllViews(void);

static atomic_ulong records[VIEWS];

static void provide(uint8_t **buffer, size_t *size) {
    *size = BUFFER_BYTES;
    if (!(*buffer = malloc(*size)))
        abort();
}

// A record starts with its view.
static void count(uint8_t *buffer, size_t size __attribute__((unused)), size_t used) {
    unsigned long found[VIEWS] = {0};
    for (uint32_t *record = NULL; !ptiViewGetNextRecord(buffer, used, &record);)
        if (*record < VIEWS)
            found[*record]++;
    for (int view = 0; view < VIEWS; view++)
        records[view] += found[view];
    free(buffer);
}

static void finish(void) {
    ptiViewDisable(KERNEL_VIEW);
    ptiViewDisable(DRIVER_API_VIEW);
    ptiFlushAllViews();
    FILE *file = fopen("pti.json", "w");
    if (!file)
        abort();
    fprintf(file, "{\"calls\": %lu, \"launches\": %lu}\n", records[DRIVER_API_VIEW], records[KERNEL_VIEW]);
    fclose(file);
}

// The harness calls this, if it is loaded, before it opens the device.
void start_baseline(void) {
    if (ptiViewSetCallbacks(provide, count) || ptiViewEnable(KERNEL_VIEW) || ptiViewEnable(DRIVER_API_VIEW)) {
        fputs("PTI does not start\n", stderr);
        exit(EXIT_FAILURE);
    }
    atexit(finish);
}
