// Runs the scenario that its argument names, on the last driver.
#include "fixture.hpp"

int main(int argc, char **argv) {
    CHECK(argc == 2);
    OK(zeInit(0));
    ze_driver_handle_t drivers[2];
    uint32_t count = 2;
    OK(zeDriverGet(&count, drivers));
    driver = drivers[count - 1];
    count = 2;
    OK(zeDeviceGet(driver, &count, devices));
    CHECK(count > 0);
    ze_context_desc_t desc = {ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    OK(zeContextCreate(driver, &desc, &context));
    scenarios.at(argv[1])();
}
