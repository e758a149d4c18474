// The kernel names a process for the file that was executed, which on the rig is the dynamic
// linker. This gives it, and the threads that inherit the name, the program's name instead.
#include <errno.h>
#include <sys/prctl.h>

__attribute__((constructor)) static void take_program_name(void) {
    prctl(PR_SET_NAME, program_invocation_short_name);
}
