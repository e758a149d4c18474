/* Makes as many short calls as its argument says, with one kernel in the middle. */
#include "gpu.h"

int main(int argc, char **argv) {
    long calls = argc > 1 ? atol(argv[1]) : 0;
    struct gpu gpu = open_gpu("middle ns=3000000");
    ze_kernel_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "middle"};
    ze_kernel_handle_t kernel;
    ZE(zeKernelCreate(gpu.module, &desc, &kernel));
    for (long i = 0; i < calls; i++) {
        ZE(zeKernelSetIndirectAccess(kernel, 0));
        if (i == calls / 2)
            run_kernel(&gpu, "middle");
    }
}
