// The driver's table getters, called as a loader calls them but with room to spare.
#include <dlfcn.h>

#include "fixture.hpp"

// Prints the position of each slot that the getter in GETTER writes for the newest version.
SCENARIO(slots) {
    void *library = dlopen(getenv("ZE_ENABLE_ALT_DRIVERS"), RTLD_LAZY | RTLD_NOLOAD);
    auto getter =
        reinterpret_cast<ze_result_t (*)(ze_api_version_t, void **)>(dlsym(library, getenv("GETTER")));
    void *table[128] = {};
    OK(getter(ZE_API_VERSION_CURRENT, table));
    for (size_t slot = 0; slot < std::size(table); slot++)
        if (table[slot])
            printf("%zu ", slot);
}
