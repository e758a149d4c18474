// Kernels, copies and images.
#include "fixture.hpp"

SCENARIO(launches) {
    List list = synchronous();
    uint32_t *values = shared(64), *count = shared(1);
    auto groups = shared<ze_group_count_t>(2);
    groups[0] = {4, 2, 1}, groups[1] = {4, 1, 2}, *count = 2;
    Kernel kernel = increment(values), both[] = {kernel, new_kernel("odd\\x20\\xff")};
    OK(zeCommandListAppendLaunchCooperativeKernel(list, kernel, &ONE_GROUP, nullptr, 0, nullptr));
    OK(zeCommandListAppendLaunchKernelWithParameters(list, kernel, groups, nullptr, nullptr, 0, nullptr));
    OK(zeCommandListAppendLaunchKernelIndirect(list, kernel, groups + 1, nullptr, 0, nullptr));
    OK(zeCommandListAppendLaunchMultipleKernelsIndirect(list, 2, both, count, groups, nullptr, 0, nullptr));
    CHECK(values[0] == 4 && values[7] == 3 && values[8] == 0);

    float a = 3, *x = shared<float>(2), *y = x + 1;
    *x = 5, *y = 1;
    size_t local = 256;
    void *arguments[] = {&a, &x, &y, &local};
    Kernel axpy = new_kernel("axpy float float* float* local does=axpy");
    OK(zeCommandListAppendLaunchKernelWithArguments(list, axpy, ONE_GROUP, {2, 1, 1}, arguments, nullptr,
                                                    nullptr, 0, nullptr));
    CHECK(*y == 16);
    uint32_t size;
    char type[16];
    CHECK(!EXTENSION(zexKernelGetArgumentSize)(axpy, 3, &size) && size == 0);
    OK(EXTENSION(zexKernelGetArgumentType)(axpy, 1, &(size = sizeof type), type));
    CHECK(!strcmp(type, "float*"));
}

SCENARIO(copies) {
    List list = synchronous();
    char *grid = shared<char>(17), text[] = "abcdefghijklmnop", corner[5] = {};
    OK(zeCommandListAppendMemoryFill(list, grid, "-+", 2, 16, nullptr, 0, nullptr));
    ze_copy_region_t to = {1, 1, 0, 2, 2, 0}, from = {2, 0, 0, 2, 2, 0};
    OK(zeCommandListAppendMemoryCopyRegion(list, grid, &to, 4, 0, text, &from, 4, 0, nullptr, 0, nullptr));
    CHECK(!strcmp(grid, "-+-+-cd+-gh+-+-+"));

    ze_image_desc_t desc = {ZE_STRUCTURE_TYPE_IMAGE_DESC, nullptr, 0, ZE_IMAGE_TYPE_2D};
    desc.format.layout = ZE_IMAGE_FORMAT_LAYOUT_16, desc.width = 2, desc.height = 4;
    ze_image_handle_t images[2];
    for (auto &image : images)
        OK(zeImageCreate(context, devices[0], &desc, &image));
    ze_image_region_t region = {1, 2, 0, 1, 2, 1};
    OK(zeCommandListAppendImageCopyFromMemory(list, images[0], text, nullptr, nullptr, 0, nullptr));
    OK(zeCommandListAppendImageCopy(list, images[1], images[0], nullptr, 0, nullptr));
    OK(zeCommandListAppendImageCopyToMemory(list, corner, images[1], &region, nullptr, 0, nullptr));
    CHECK(!strcmp(corner, "klop"));
}

SCENARIO(build_log) {
    auto desc = module_desc("good int\nbad flaot");
    ze_module_handle_t module;
    ze_module_build_log_handle_t log;
    GIVES(ERROR_MODULE_BUILD_FAILURE, zeModuleCreate(context, devices[0], &desc, &module, &log));
    char text[64];
    size_t size = sizeof text;
    OK(zeModuleBuildLogGetString(log, &size, text));
    puts(text);
}

SCENARIO(profile) {
    struct {
        zet_profile_properties_t head;
        uint32_t words[12];
    } profile = {};
    OK(zetKernelGetProfileInfo(new_kernel("k"), &profile.head));
    CHECK(profile.head.flags == 0 && profile.head.numTokens == 0);
    OK(zetKernelGetProfileInfo(new_kernel("k free=1+2,3+4 free=5+6", "-g -zet-profile-flags 3"),
                               &profile.head));
    CHECK(profile.head.flags == 3 && profile.head.numTokens == 2);
    for (uint32_t word : profile.words)
        printf("%x ", word);
}
