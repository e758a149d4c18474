/* Runs the client from main. Each argument first sets a variable (NAME=VALUE) or unsets it (NAME). */
#include <stdlib.h>

#include "client.h"

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        putenv(argv[i]);
    return client_run();
}
