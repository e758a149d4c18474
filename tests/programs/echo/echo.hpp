// A driver and its caller in one library. For each generated case, the caller writes the inputs and the
// driver checks them; then, if the call is to succeed, the driver writes the outputs and the caller checks
// them.
#pragma once

#include <dlfcn.h>
#include <sys/mman.h>

#include <span>

#include "all_headers.hpp"
#include "values.hpp"

enum class Pass { Failing, Succeeding };

struct Function {
    const char *name;
    bool in_table;
    void *driver;
    void (*call)(void *entry, Pass pass);
    void *entry = nullptr;
};

// The generated file defines these.
extern const uintptr_t ARENA_START, ARENA_BYTES;
std::span<Function> functions();

// The driver function that the caller is about to reach. Any other call is the loader's or the layer's own.
inline void *awaited = nullptr;
inline Pass current_pass;

template <class Case, class Signature> struct Echo;

template <class Case, class Result, class... Params> struct Echo<Case, Result(Params...)> {
    static Result result() {
        return (Result)(current_pass == Pass::Failing ? Case::failure : Case::success);
    }

    static Result driver(Params... params) {
        if (awaited != (void *)driver) {
            return (Result)(uintptr_t)Case::unawaited(params...);
        }
        awaited = nullptr;
        Case::inputs(Mode::Check, params...);
        if (current_pass == Pass::Succeeding) {
            Case::outputs(Mode::Write, params...);
        }
        return result();
    }

    static void call_with(Result (*entry)(Params...), Params... params) {
        Case::inputs(Mode::Write, params...);
        awaited = (void *)driver;
        if (entry(params...) != result()) {
            fault("the caller got another result than the driver's");
        }
        if (awaited) {
            fault("the call did not reach the driver");
        } else if (current_pass == Pass::Succeeding) {
            Case::outputs(Mode::Check, params...);
        }
    }

    static void call(void *entry, Pass pass) {
        current_pass = pass;
        call_with((Result(*)(Params...))entry, Params{}...);
    }
};

inline char driver_object[256];
inline const auto DRIVER = reinterpret_cast<ze_driver_handle_t>(driver_object);

// What the driver does outside the cases: it hands out its functions by name, and supports nothing else.
struct Unawaited {
    static ze_result_t unawaited(auto...) {
        return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    }

    static ze_result_t unawaited(ze_driver_handle_t, const char *name, void **address) {
        for (const Function &function : functions()) {
            if (strcmp(function.name, name) == 0) {
                *address = function.driver;
                return ZE_RESULT_SUCCESS;
            }
        }
        return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    }
};

// The loader implements the functions that start it, and calls the driver's with values of its own.
namespace start {

inline ze_result_t zeInit(ze_init_flags_t) {
    return ZE_RESULT_SUCCESS;
}
inline ze_result_t zesInit(zes_init_flags_t) {
    return ZE_RESULT_SUCCESS;
}

inline ze_result_t zeDriverGet(uint32_t *count, ze_driver_handle_t *drivers) {
    if (*count > 0 && drivers) {
        drivers[0] = DRIVER;
    }
    *count = 1;
    return ZE_RESULT_SUCCESS;
}

inline ze_result_t zesDriverGet(uint32_t *count, zes_driver_handle_t *drivers) {
    return start::zeDriverGet(count, drivers);
}

inline ze_result_t zeInitDrivers(uint32_t *count, ze_driver_handle_t *drivers, ze_init_driver_type_desc_t *) {
    return start::zeDriverGet(count, drivers);
}

} // namespace start

#define LOADER(function) reinterpret_cast<decltype(&function)>(dlsym(loader, #function))

inline bool start_loader(void *loader) {
    ze_init_driver_type_desc_t desc{ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC, nullptr,
                                    ZE_INIT_DRIVER_TYPE_FLAG_GPU};
    uint32_t count = 1;
    ze_driver_handle_t found[3] = {};
    return !LOADER(zeInit)(ZE_INIT_FLAG_GPU_ONLY) && !LOADER(zesInit)(0) &&
           !LOADER(zeInitDrivers)(&count, &found[0], &desc) && !LOADER(zeDriverGet)(&count, &found[1]) &&
           !LOADER(zesDriverGet)(&count, &found[2]) && found[0] == DRIVER && found[1] == DRIVER &&
           found[2] == DRIVER;
}

extern "C" int call_all(void *loader) {
    void *arena = reinterpret_cast<void *>(ARENA_START);
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    if (mmap(arena, ARENA_BYTES, PROT_READ | PROT_WRITE, flags, -1, 0) != arena || !start_loader(loader)) {
        fault("cannot map the arena and start the loader");
        return 1;
    }
    for (Function &function : functions()) {
        if (function.in_table) {
            function.entry = dlsym(loader, function.name);
        } else if (strncmp(function.name, "zes", 3) == 0) {
            LOADER(zesDriverGetExtensionFunctionAddress)(DRIVER, function.name, &function.entry);
        } else {
            LOADER(zeDriverGetExtensionFunctionAddress)(DRIVER, function.name, &function.entry);
        }
    }
    for (Pass pass : {Pass::Failing, Pass::Succeeding}) {
        for (const Function &function : functions()) {
            current_function = function.name;
            if (function.entry) {
                function.call(function.entry, pass);
            } else {
                fault("not found");
            }
        }
    }
    return faults != 0;
}
