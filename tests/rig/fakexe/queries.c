// What the GPU says about itself. Beyond its identity and clock, each model has a B580's shape.
#include "buffers.h"
#include "failure.h"
#include "gpu_clock.h"
#include "requests.h"
#include "settings.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_ANSWER_BYTES = 1024, HIGHEST_QUEUE_PRIORITY = 2 };
enum { SYSTEM_REGION, DEVICE_REGION, REGION_COUNT };
enum { SLICES = 5, SUBSLICES = 20, EUS_PER_SUBSLICE = 8, L3_BANKS = 24, SLM_KIB = 128 };
#define SYSTEM_MEMORY_BYTES (UINT64_C(16) << 30)
#define DEVICE_MEMORY_BYTES (UINT64_C(12) << 30)

// Each function below fills a zeroed answer and returns its size.

static size_t configuration(struct drm_xe_query_config *answer) {
    answer->num_params = DRM_XE_QUERY_CONFIG_MAX_EXEC_QUEUE_PRIORITY + 1;
    answer->info[DRM_XE_QUERY_CONFIG_REV_AND_DEVICE_ID] =
        settings.model.revision << 16 | settings.model.pci_id;
    answer->info[DRM_XE_QUERY_CONFIG_FLAGS] = DRM_XE_QUERY_CONFIG_FLAG_HAS_VRAM;
    answer->info[DRM_XE_QUERY_CONFIG_MIN_ALIGNMENT] = DEVICE_PAGE_BYTES;
    answer->info[DRM_XE_QUERY_CONFIG_VA_BITS] = settings.model.address_bits;
    answer->info[DRM_XE_QUERY_CONFIG_MAX_EXEC_QUEUE_PRIORITY] = HIGHEST_QUEUE_PRIORITY;
    return sizeof *answer + answer->num_params * sizeof *answer->info;
}

static size_t engines(struct drm_xe_query_engines *answer) {
    static const uint16_t CLASSES[] = {DRM_XE_ENGINE_CLASS_RENDER, DRM_XE_ENGINE_CLASS_COPY,
                                       DRM_XE_ENGINE_CLASS_COMPUTE};
    answer->num_engines = sizeof CLASSES / sizeof *CLASSES;
    for (uint32_t i = 0; i < answer->num_engines; i++)
        answer->engines[i].instance.engine_class = CLASSES[i];
    return sizeof *answer + answer->num_engines * sizeof *answer->engines;
}

static size_t memory_regions(struct drm_xe_query_mem_regions *answer) {
    answer->num_mem_regions = REGION_COUNT;
    answer->mem_regions[SYSTEM_REGION] = (struct drm_xe_mem_region){
        .mem_class = DRM_XE_MEM_REGION_CLASS_SYSMEM,
        .instance = SYSTEM_REGION,
        .min_page_size = HOST_PAGE_BYTES,
        .total_size = SYSTEM_MEMORY_BYTES,
    };
    answer->mem_regions[DEVICE_REGION] = (struct drm_xe_mem_region){
        .mem_class = DRM_XE_MEM_REGION_CLASS_VRAM,
        .instance = DEVICE_REGION,
        .min_page_size = DEVICE_PAGE_BYTES,
        .total_size = DEVICE_MEMORY_BYTES,
        .cpu_visible_size = DEVICE_MEMORY_BYTES,
    };
    return sizeof *answer + REGION_COUNT * sizeof *answer->mem_regions;
}

static size_t tiles(struct drm_xe_query_gt_list *answer) {
    answer->num_gt = 1;
    answer->gt_list[0] = (struct drm_xe_gt){
        .reference_clock = GPU_CLOCK_HZ,
        .near_mem_regions = 1 << DEVICE_REGION,
        .far_mem_regions = 1 << SYSTEM_REGION,
        .ip_ver_major = settings.model.ip_major,
        .ip_ver_minor = settings.model.ip_minor,
    };
    return sizeof *answer + sizeof *answer->gt_list;
}

static size_t hardware_table(void *answer) {
    enum {
        KEY_SLICES = 1,
        KEY_DUAL_SUBSLICES = 2,
        KEY_EUS_PER_DUAL_SUBSLICE = 3,
        KEY_MEMORY_CHANNELS = 10,
        KEY_MEMORY_TYPE = 11,
        KEY_THREADS_PER_EU = 15,
        KEY_CONTEXT_SAVE_MIB = 62,
        KEY_L3_BANK_KIB = 64,
        KEY_SLM_KIB_PER_DUAL_SUBSLICE = 65,
        KEY_SUBSLICES = 70,
        KEY_EUS_PER_SUBSLICE = 71,
        KEY_SLM_KIB_PER_SUBSLICE = 73,
    };
    enum { MEMORY_TYPE_GDDR6 = 4 };
    static const struct {
        uint32_t key, value_words, value;
    } TABLE[] = {
        {KEY_SLICES, 1, SLICES},
        {KEY_DUAL_SUBSLICES, 1, SUBSLICES},
        {KEY_EUS_PER_DUAL_SUBSLICE, 1, EUS_PER_SUBSLICE},
        {KEY_MEMORY_CHANNELS, 1, 6},
        {KEY_MEMORY_TYPE, 1, MEMORY_TYPE_GDDR6},
        {KEY_THREADS_PER_EU, 1, 8},
        {KEY_CONTEXT_SAVE_MIB, 1, 64},
        {KEY_L3_BANK_KIB, 1, 768},
        {KEY_SLM_KIB_PER_DUAL_SUBSLICE, 1, SLM_KIB},
        {KEY_SUBSLICES, 1, SUBSLICES},
        {KEY_EUS_PER_SUBSLICE, 1, EUS_PER_SUBSLICE},
        {KEY_SLM_KIB_PER_SUBSLICE, 1, SLM_KIB},
    };
    memcpy(answer, TABLE, sizeof TABLE);
    return sizeof TABLE;
}

static size_t topology(void *answer) {
    // `struct drm_xe_query_topology_mask` with a mask of four bytes.
    static const struct {
        uint16_t tile, type;
        uint32_t mask_bytes, mask;
    } MASKS[] = {
        {0, DRM_XE_TOPO_DSS_GEOMETRY, sizeof(uint32_t), (1 << SUBSLICES) - 1},
        {0, DRM_XE_TOPO_DSS_COMPUTE, sizeof(uint32_t), (1 << SUBSLICES) - 1},
        {0, DRM_XE_TOPO_L3_BANK, sizeof(uint32_t), (1 << L3_BANKS) - 1},
        {0, DRM_XE_TOPO_SIMD16_EU_PER_DSS, sizeof(uint32_t), (1 << EUS_PER_SUBSLICE) - 1},
    };
    memcpy(answer, MASKS, sizeof MASKS);
    return sizeof MASKS;
}

static size_t engine_cycles(struct drm_xe_query_engine_cycles *answer,
                            const struct drm_xe_device_query *query) {
    // This query's inputs are in the same struct, and must stay.
    memcpy(answer, (void *)query->data, MIN(sizeof *answer, query->size));
    answer->width = settings.model.timestamp_bits;
    answer->cpu_timestamp = host_now_ns();
    answer->engine_cycles = gpu_ticks_at(answer->cpu_timestamp);
    return sizeof *answer;
}

// Returns 0 for an unknown query.
static size_t fill_answer(void *answer, const struct drm_xe_device_query *query) {
    switch (query->query) {
    case DRM_XE_DEVICE_QUERY_CONFIG:
        return configuration(answer);
    case DRM_XE_DEVICE_QUERY_ENGINES:
        return engines(answer);
    case DRM_XE_DEVICE_QUERY_MEM_REGIONS:
        return memory_regions(answer);
    case DRM_XE_DEVICE_QUERY_GT_LIST:
        return tiles(answer);
    case DRM_XE_DEVICE_QUERY_HWCONFIG:
        return hardware_table(answer);
    case DRM_XE_DEVICE_QUERY_GT_TOPOLOGY:
        return topology(answer);
    case DRM_XE_DEVICE_QUERY_ENGINE_CYCLES:
        return engine_cycles(answer, query);
    default:
        return 0;
    }
}

int answer_query(struct drm_xe_device_query *query) {
    uint64_t answer[MAX_ANSWER_BYTES / sizeof(uint64_t)] = {0};
    size_t bytes = fill_answer(answer, query);
    if (!bytes) {
        debug(DEBUG_UNKNOWN, "unknown query %u", query->query);
        return EINVAL;
    }
    // A size of zero asks for the size.
    if (query->size)
        memcpy((void *)query->data, answer, MIN(bytes, query->size));
    else
        query->size = bytes;
    return 0;
}
