/* Runs one kernel for each argument, with that name. */
#define _GNU_SOURCE
#include "gpu.h"

int main(int argc, char **argv) {
    char *text;
    size_t size;
    FILE *module = open_memstream(&text, &size);
    for (int i = 1; i < argc; i++) {
        for (const char *byte = argv[i]; *byte; byte++)
            fprintf(module, "\\x%02x", (unsigned char)*byte);
        fputc('\n', module);
    }
    fclose(module);
    struct gpu gpu = open_gpu(text);
    for (int i = 1; i < argc; i++)
        run_kernel(&gpu, argv[i]);
    free(text);
}
