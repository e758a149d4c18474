// Runs the caller that is part of the echo driver's library, which ZE_ENABLE_ALT_DRIVERS names.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

int main() {
    void *loader = dlopen("libze_loader.so.1", RTLD_NOW);
    void *echo = loader ? dlopen(getenv("ZE_ENABLE_ALT_DRIVERS"), RTLD_NOW) : nullptr;
    void *call_all = echo ? dlsym(echo, "call_all") : nullptr;
    if (!call_all) {
        fprintf(stderr, "%s\n", dlerror());
        return EXIT_FAILURE;
    }
    return reinterpret_cast<int (*)(void *)>(call_all)(loader);
}
