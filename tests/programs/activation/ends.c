/* usage: ends SIGNAL|wait|exit
 * Runs the client, then dies of a signal, or waits for SIGUSR1 and exits with 42, or skips its exit handlers.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client.h"

int main(int argc, char **argv) {
    if (argc != 2 || client_run())
        return 2;
    if (!strcmp(argv[1], "exit"))
        _exit(0);
    if (strcmp(argv[1], "wait"))
        return raise(atoi(argv[1]));

    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    sigprocmask(SIG_BLOCK, &wanted, NULL);
    fclose(fopen("waiting", "w"));
    sigwaitinfo(&wanted, NULL);
    return 42;
}
