// The specification's headers and those of Intel's driver.
#pragma once

#include <level_zero/driver_experimental/zex_api.h>
#include <level_zero/ze_intel_gpu.h>
#include <level_zero/zer_api.h>
#include <level_zero/zes_intel_gpu_sysman.h>
#include <level_zero/zet_intel_gpu_metric.h>
