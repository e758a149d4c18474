// Scenarios for Intel's driver. Most take the module of known.cl.
#include <pthread.h>

#include <sstream>

#include "launching.hpp"

static void launch_saxpy(List list, Module module, float *data) {
    launch_both_ways(list, module, "saxpy", {4, 1, 1}, {50, 1, 1}, {2.5f, data, data + 16});
}

SCENARIO(known) {
    struct Settings {
        int count;
        float scale;
        long unused;
    };
    struct Float4 {
        float parts[4];
    };
    Module module = given_module();
    List list = immediate();
    float *data = shared<float>(1 << 16);
    ze_image_desc_t image_desc = {ZE_STRUCTURE_TYPE_IMAGE_DESC, nullptr, 0, ZE_IMAGE_TYPE_2D};
    image_desc.format = {ZE_IMAGE_FORMAT_LAYOUT_32, ZE_IMAGE_FORMAT_TYPE_FLOAT};
    image_desc.width = image_desc.height = 4;
    ze_image_handle_t image;
    OK(zeImageCreate(context, devices[0], &image_desc, &image));
    ze_sampler_desc_t sampler_desc = {ZE_STRUCTURE_TYPE_SAMPLER_DESC};
    ze_sampler_handle_t sampler;
    OK(zeSamplerCreate(context, devices[0], &sampler_desc, &sampler));

    launch_saxpy(list, module, data);
    launch_both_ways(list, module, "scalars", {1, 2, 1}, {32, 1, 1},
                     {data, int8_t{-3}, uint16_t{65535}, -70000, 4000000000u, -5000000000l, 0.125,
                      Float4{{1, 0, 0, 2}}, Settings{7, 1, 9}, 11});
    launch_both_ways(list, module, "tiled", {2, 3, 4}, {8, 4, 2},
                     {data, Argument::local(512), (void *)nullptr});
    launch_both_ways(list, module, "sample", ONE_GROUP, {32, 1, 1}, {image, sampler, data});
    launch_both_ways(list, module, "spills", ONE_GROUP, {64, 1, 1}, {data, 3});
    kernel_in(module, "indexes");
    kernel_in(module, "greets");
}

// Prints what the driver says about each kernel, one JSON object a line.
SCENARIO(ask) {
    Module module = given_module();
    for (auto name : {"saxpy", "scalars", "tiled", "sample", "spills", "indexes", "greets"}) {
        zex_kernel_register_file_size_exp_t registers = {};
        registers.stype = ZEX_STRUCTURE_KERNEL_REGISTER_FILE_SIZE_EXP;
        ze_kernel_max_group_size_properties_ext_t largest = {
            ZE_STRUCTURE_TYPE_KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES, &registers};
        ze_kernel_preferred_group_size_properties_t preferred = {
            ZE_STRUCTURE_TYPE_KERNEL_PREFERRED_GROUP_SIZE_PROPERTIES, &largest};
        ze_kernel_properties_t found = {ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES, &preferred};
        Kernel kernel = kernel_in(module, name);
        OK(zeKernelGetProperties(kernel, &found));
        size_t code_bytes = 0;
        OK(zeKernelGetBinaryExp(kernel, &code_bytes, nullptr));
        printf(R"({"name":"%s","num_args":%u,"registers":%u,"max_group_size":%u,"preferred_multiple":%u,)"
               R"("max_subgroup_size":%u,"max_subgroups":%u,"private_bytes":%u,"local_bytes":%u,)"
               R"("spill_bytes":%u,"code_bytes":%zu})"
               "\n",
               name, found.numKernelArgs, registers.registerFileSize, largest.maxGroupSize,
               preferred.preferredMultiple, found.maxSubgroupSize, found.maxNumSubgroups,
               found.privateMemSize, found.localMemSize, found.spillMemSize, code_bytes);
    }
}

// Builds each file of MODULES, and launches saxpy from those that the driver takes.
SCENARIO(each_module) {
    List list = immediate();
    float *data = shared<float>(1024);
    std::istringstream paths(getenv("MODULES"));
    for (std::string path; std::getline(paths, path);) {
        auto desc = desc_of(path);
        Module module;
        ze_result_t result = zeModuleCreate(context, devices[0], &desc, &module, nullptr);
        printf("%#x\n", result);
        if (result == ZE_RESULT_SUCCESS) {
            launch_saxpy(list, module, data);
        }
    }
}

SCENARIO(one_kernel) {
    kernel_in(given_module(), getenv("KERNEL"));
}

SCENARIO(small_stack) {
    constexpr size_t STACK_BYTES = 32 << 10;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstacksize(&attributes, STACK_BYTES) == 0);
    auto create = [](void *module) -> void * { return kernel_in(static_cast<Module>(module), "saxpy"); };
    pthread_t thread;
    CHECK(pthread_create(&thread, &attributes, create, given_module()) == 0);
    pthread_join(thread, nullptr);
}

// Builds constants.cl alone, and then through the extension that links several inputs.
SCENARIO(specialise) {
    Argument count(42), scale(0.5f);
    const uint32_t ids[] = {7, 9};
    const void *values[] = {count.value, scale.value};
    const ze_module_constants_t constants = {2, ids, values}, *each_constants = &constants;
    auto desc = desc_of(getenv("MODULE"));
    desc.pConstants = &constants;
    kernel_in(build(desc), "specialised");

    const char *flags = "-ze-opt-disable";
    ze_module_program_exp_desc_t program = {ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC,
                                            nullptr,
                                            1,
                                            &desc.inputSize,
                                            &desc.pInputModule,
                                            &flags,
                                            &each_constants};
    kernel_in(build({ZE_STRUCTURE_TYPE_MODULE_DESC, &program, ZE_MODULE_FORMAT_IL_SPIRV}), "specialised");
}

// Launches KERNEL with an event on an in-order list, and waits on the event twice.
SCENARIO(wait_for_output) {
    Kernel kernel = kernel_in(given_module(), getenv("KERNEL"));
    set_arguments(kernel, {(void *)nullptr});
    Event event = new_event(ZE_EVENT_POOL_FLAG_HOST_VISIBLE);
    launch(immediate(), kernel, event);
    while (zeEventQueryStatus(event) != ZE_RESULT_SUCCESS) {
    }
    OK(zeEventHostSynchronize(event, FOREVER));
    OK(zeEventHostSynchronize(event, FOREVER));
}

// Runs a mutable launch, changes all of it but the kernel, and runs it again.
SCENARIO(mutate_saxpy) {
    Kernel kernel = kernel_in(given_module(), "saxpy");
    float *data = shared<float>(1024), scale = -1;
    set_arguments(kernel, {2.5f, data, data});
    OK(zeKernelSetGroupSize(kernel, 32, 1, 1));
    List list = mutable_list();
    uint64_t id = next_id(list);
    launch(list, kernel);
    close_and_run(list);

    update(list, id, {3, 2, 1}, {64, 1, 1}, 5, &scale);
    close_and_run(list);
}
