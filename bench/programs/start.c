// The shortest programs: one is only linked to the loader, and the other opens the device.

#include "harness.h"

#include <inttypes.h>
#include <stdio.h>

enum work { IDLE, OPEN };

int main(int argc, char **argv) {
    if (argc != 3)
        fail("usage: start VARIANT idle|open");
    if (parse_choice(argv[2], (const char *[]){"idle", "open", NULL}) == OPEN)
        open_gpu(parse_variant(argv[1]));
    printf("{\"calls\": %" PRIu64 "}\n", calls_made);
}
