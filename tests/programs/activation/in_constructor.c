/* Runs the client from a library's constructor, which comes before the preload's. */
#include <stdlib.h>

#include "client.h"

__attribute__((constructor)) static void start(void) {
    if (client_run())
        abort();
}
