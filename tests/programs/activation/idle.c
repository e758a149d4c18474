/* Does nothing itself, and fails if errno is not zero at the start as C promises. */
#include <errno.h>

int main(void) {
#ifdef IGNORE_ERRNO
    errno = 0;
#endif
    return errno;
}
