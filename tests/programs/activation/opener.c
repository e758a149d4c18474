/* usage: opener LIBRARY local|global|deepbind ROUNDS
 * Each round opens a client library, runs it and closes it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    int scope = RTLD_LOCAL;
    if (!strcmp(argv[2], "global"))
        scope = RTLD_GLOBAL;
    if (!strcmp(argv[2], "deepbind"))
        scope = RTLD_DEEPBIND;
    for (int round = atoi(argv[3]); round > 0; round--) {
        void *library = dlopen(argv[1], RTLD_LAZY | scope);
        if (!library)
            return 2;
        int (*run)(void) = dlsym(library, "client_run");
        if (run() || dlclose(library))
            return 1;
    }
    return 0;
}
