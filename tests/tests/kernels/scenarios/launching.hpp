// Short ways to build modules from files and to launch with arguments.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <vector>

#include "../../software_driver/scenarios/fixture.hpp"

using Module = ze_module_handle_t;

// A file's code, with the build flags in FLAGS.
inline ze_module_desc_t desc_of(const std::string &path) {
    int file = open(path.c_str(), O_RDONLY);
    CHECK(file >= 0);
    size_t size = lseek(file, 0, SEEK_END);
    auto code = static_cast<const uint8_t *>(mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0));
    close(file);
    bool is_spirv = path.substr(path.size() - 4) == ".spv";
    auto format = is_spirv ? ZE_MODULE_FORMAT_IL_SPIRV : ZE_MODULE_FORMAT_NATIVE;
    return {ZE_STRUCTURE_TYPE_MODULE_DESC, nullptr, format, size, code, getenv("FLAGS")};
}

inline Module build(ze_module_desc_t desc) {
    Module module;
    OK(zeModuleCreate(context, devices[0], &desc, &module, nullptr));
    return module;
}

// The module in the file that MODULE names. The code is unmapped at once, as a program may do.
inline Module given_module() {
    auto desc = desc_of(getenv("MODULE"));
    Module module = build(desc);
    munmap(const_cast<uint8_t *>(desc.pInputModule), desc.inputSize);
    return module;
}

inline Kernel kernel_in(Module module, const char *name) {
    ze_kernel_desc_t desc = {ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0, name};
    Kernel kernel;
    OK(zeKernelCreate(module, &desc, &kernel));
    return kernel;
}

// A value that ends where unreadable memory starts, or an amount of local memory.
struct Argument {
    void *value;
    size_t size;
    size_t local_bytes = 0;

    template <typename T> Argument(T given) : size(sizeof given) {
        const size_t page = getpagesize();
        auto pages = mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        char *end = static_cast<char *>(pages) + page;
        mprotect(end, page, PROT_NONE);
        value = memcpy(end - size, &given, size);
    }

    static Argument local(size_t bytes) {
        Argument argument(bytes);
        argument.local_bytes = bytes;
        return argument;
    }
};

inline void set_arguments(Kernel kernel, const std::vector<Argument> &arguments) {
    for (uint32_t index = 0; index < arguments.size(); index++) {
        auto [value, size, local] = arguments[index];
        OK(zeKernelSetArgumentValue(kernel, index, local ? local : size, local ? nullptr : value));
    }
}

inline void launch_with(List list, Kernel kernel, ze_group_count_t count, ze_group_size_t size,
                        const std::vector<Argument> &arguments) {
    std::vector<void *> values;
    for (auto &argument : arguments) {
        values.push_back(argument.value);
    }
    OK(zeCommandListAppendLaunchKernelWithArguments(list, kernel, count, size, values.data(), nullptr,
                                                    nullptr, 0, nullptr));
}

// Launches a kernel with its arguments passed, and then another object of it with its arguments set.
inline void launch_both_ways(List list, Module module, const char *name, ze_group_count_t count,
                             ze_group_size_t size, const std::vector<Argument> &arguments) {
    launch_with(list, kernel_in(module, name), count, size, arguments);
    Kernel kernel = kernel_in(module, name);
    set_arguments(kernel, arguments);
    OK(zeKernelSetGroupSize(kernel, size.groupSizeX, size.groupSizeY, size.groupSizeZ));
    OK(zeCommandListAppendLaunchKernel(list, kernel, &count, nullptr, 0, nullptr));
    OK(zeCommandListHostSynchronize(list, FOREVER));
}
