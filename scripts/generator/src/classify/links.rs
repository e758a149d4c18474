//! Relations between declarations that the headers state only in prose.

/// The stem of the names of each kind of object. The order is that of `HandleKind`.
pub const HANDLE_STEMS: &[(&str, &str)] = &[
    ("ze_driver_handle_t", "driver"),
    ("ze_device_handle_t", "device"),
    ("ze_context_handle_t", "context"),
    ("ze_command_queue_handle_t", "queue"),
    ("ze_command_list_handle_t", "list"),
    ("ze_fence_handle_t", "fence"),
    ("ze_event_pool_handle_t", "pool"),
    ("ze_event_handle_t", "event"),
    ("ze_image_handle_t", "image"),
    ("ze_module_handle_t", "module"),
    ("ze_module_build_log_handle_t", "build_log"),
    ("ze_kernel_handle_t", "kernel"),
    ("ze_sampler_handle_t", "sampler"),
    ("ze_graph_handle_t", "graph"),
    ("ze_executable_graph_handle_t", "executable_graph"),
    ("ze_physical_mem_handle_t", "physical_mem"),
    ("ze_fabric_vertex_handle_t", "vertex"),
    ("ze_fabric_edge_handle_t", "edge"),
    ("ze_external_semaphore_ext_handle_t", "semaphore"),
    ("ze_rtas_builder_ext_handle_t", "rtas_builder"),
    ("ze_rtas_builder_exp_handle_t", "rtas_builder_exp"),
    ("ze_rtas_parallel_operation_ext_handle_t", "rtas_operation"),
    ("ze_rtas_parallel_operation_exp_handle_t", "rtas_operation_exp"),
    ("zet_debug_session_handle_t", "debug_session"),
    ("zet_metric_handle_t", "metric"),
    ("zet_metric_decoder_exp_handle_t", "decoder"),
    ("zet_metric_group_handle_t", "metric_group"),
    ("zet_metric_programmable_exp_handle_t", "programmable"),
    ("zet_metric_query_handle_t", "query"),
    ("zet_metric_query_pool_handle_t", "query_pool"),
    ("zet_metric_streamer_handle_t", "streamer"),
    ("zet_metric_tracer_exp_handle_t", "metric_tracer"),
    ("zet_tracer_exp_handle_t", "tracer"),
    ("zet_intel_metric_calculation_operation_exp_handle_t", "calculation"),
    ("zet_intel_metric_scope_exp_handle_t", "metric_scope"),
    ("zes_diag_handle_t", "diagnostics"),
    ("zes_engine_handle_t", "engine"),
    ("zes_fabric_port_handle_t", "port"),
    ("zes_fan_handle_t", "fan"),
    ("zes_firmware_handle_t", "firmware"),
    ("zes_freq_handle_t", "frequency"),
    ("zes_led_handle_t", "led"),
    ("zes_mem_handle_t", "memory"),
    ("zes_overclock_handle_t", "overclock"),
    ("zes_perf_handle_t", "performance"),
    ("zes_psu_handle_t", "psu"),
    ("zes_pwr_handle_t", "power"),
    ("zes_ras_handle_t", "ras"),
    ("zes_sched_handle_t", "scheduler"),
    ("zes_standby_handle_t", "standby"),
    ("zes_temp_handle_t", "temperature"),
    ("zes_vf_handle_t", "vf"),
    ("zes_intel_info_log_handle_t", "info_log"),
    ("zex_variable_handle_t", "variable"),
    ("zex_label_handle_t", "label"),
];

/// The structs that Intel's driver takes in a `pNext` chain, by their `stype`.
pub const INTEL_CHAINED: &[(&str, &str)] = &[
    ("ZE_STRUCTURE_TYPE_SYNCHRONIZED_DISPATCH_EXP_DESC", "ze_synchronized_dispatch_exp_desc_t"),
    ("ZE_INTEL_DEVICE_BLOCK_ARRAY_EXP_PROPERTIES", "ze_intel_device_block_array_exp_properties_t"),
    ("ZEX_STRUCTURE_DEVICE_MODULE_REGISTER_FILE_EXP", "zex_device_module_register_file_exp_t"),
    ("ZEX_STRUCTURE_KERNEL_REGISTER_FILE_SIZE_EXP", "zex_kernel_register_file_size_exp_t"),
    ("ZE_STRUCTURE_INTEL_DEVICE_MODULE_DP_EXP_PROPERTIES", "ze_intel_device_module_dp_exp_properties_t"),
    ("ZEX_INTEL_STRUCTURE_TYPE_EVENT_SYNC_MODE_EXP_DESC", "zex_intel_event_sync_mode_exp_desc_t"),
    (
        "ZE_INTEL_STRUCTURE_TYPE_DEVICE_COMMAND_LIST_WAIT_ON_MEMORY_DATA_SIZE_EXP_DESC",
        "ze_intel_device_command_list_wait_on_memory_data_size_exp_desc_t",
    ),
    (
        "ZEX_INTEL_STRUCTURE_TYPE_QUEUE_COPY_OPERATIONS_OFFLOAD_HINT_EXP_PROPERTIES",
        "zex_intel_queue_copy_operations_offload_hint_exp_desc_t",
    ),
    ("ZEX_STRUCTURE_COUNTER_BASED_EVENT_DESC", "zex_counter_based_event_desc_t"),
    (
        "ZEX_STRUCTURE_COUNTER_BASED_EVENT_EXTERNAL_SYNC_ALLOC_PROPERTIES",
        "zex_counter_based_event_external_sync_alloc_properties_t",
    ),
    (
        "ZEX_STRUCTURE_COUNTER_BASED_EVENT_EXTERNAL_STORAGE_ALLOC_PROPERTIES",
        "zex_counter_based_event_external_storage_properties_t",
    ),
    ("ZEX_STRUCTURE_TYPE_BFLOAT16_ATOMIC_EXT_PROPERTIES", "zex_bfloat16_atomic_ext_properties_t"),
    ("ZE_STRUCTURE_TYPE_INTEL_XE_DEVICE_EXP_PROPERTIES", "ze_intel_xe_device_exp_properties_t"),
    ("ZE_STRUCTURE_TYPE_QUEUE_PRIORITY_DESC", "ze_queue_priority_desc_t"),
    ("ZE_STRUCTURE_TYPE_RECORD_REPLAY_GRAPH_EXP_PROPERTIES", "ze_record_replay_graph_exp_properties_t"),
    ("ZE_STRUCTURE_TYPE_RECORD_REPLAY_GRAPH_EXP_DUMP_DESC", "ze_record_replay_graph_exp_dump_desc_t"),
    ("ZEX_STRUCTURE_TYPE_MEMORY_FREE_CALLBACK_EXT_DESC", "zex_memory_free_callback_ext_desc_t"),
    ("ZEX_STRUCTURE_TYPE_CONCRETE_VISITOR_EXT_DESC", "ze_concrete_visitor_ext_desc_t"),
    ("ZET_INTEL_STRUCTURE_TYPE_METRIC_HW_BUFFER_SIZE_EXP_DESC", "zet_intel_metric_hw_buffer_size_exp_desc_t"),
    (
        "ZET_INTEL_STRUCTURE_TYPE_METRIC_GROUP_CALCULATION_EXP_PROPERTIES",
        "zet_intel_metric_group_calculation_properties_exp_t",
    ),
    ("ZET_INTEL_STRUCTURE_TYPE_METRIC_SOURCE_ID_EXP", "zet_intel_metric_source_id_exp_t"),
    (
        "ZET_INTEL_STRUCTURE_TYPE_METRIC_CALCULABLE_PROPERTIES_EXP",
        "zet_intel_metric_calculable_properties_exp_t",
    ),
    ("ZES_INTEL_PCI_LINK_SPEED_DOWNGRADE_EXP_STATE", "zes_intel_pci_link_speed_downgrade_exp_state_t"),
    (
        "ZES_INTEL_PCI_LINK_SPEED_DOWNGRADE_EXP_PROPERTIES",
        "zes_intel_pci_link_speed_downgrade_exp_properties_t",
    ),
    ("ZES_INTEL_DRIVER_NAME_EXP_PROPERTIES", "zes_intel_driver_name_exp_properties_t"),
    (
        "ZES_INTEL_STRUCTURE_TYPE_FREQUENCY_THROTTLE_DETAILED_REASON_EXP",
        "zes_intel_freq_throttle_detailed_reason_exp_t",
    ),
    ("ZES_INTEL_STRUCTURE_TYPE_RAS_CONFIG_EXP", "zes_intel_ras_config_exp_t"),
    ("ZES_INTEL_STRUCTURE_TYPE_RAS_STATE_EXP", "zes_intel_ras_state_exp_t"),
    (
        "ZES_INTEL_STRUCTURE_TYPE_MEMORY_PAGE_OFFLINE_PROPERTIES_EXP",
        "zes_intel_mem_page_offline_properties_exp_t",
    ),
    (
        "ZES_INTEL_STRUCTURE_TYPE_DEVICE_STATE_PENDING_ACTION_EXP",
        "zes_intel_device_state_pending_action_exp_t",
    ),
    ("ZES_INTEL_STRUCTURE_TYPE_DEVICE_STATE_EXP", "zes_intel_device_state_exp_t"),
    ("ZES_INTEL_OEM_SERIAL_NUMBER_EXP_PROPERTIES", "zes_intel_oem_serial_number_exp_properties_t"),
];

/// Intel's constants, and whole enums, that add values to an enum without being cast to it.
pub const EXTENDS: &[(&str, &str)] = &[
    ("ZES_INTEL_FREQ_THROTTLE_REASON_EXP_FLAG_UTILIZATION_LIMITED", "zes_freq_throttle_reason_flag_t"),
    ("ZES_INTEL_MEM_TYPE_LPDDR5X", "zes_mem_type_t"),
    ("ZET_INTEL_METRIC_PROGRAMMABLE_PARAM_TYPE_GENERIC_EXP", "zet_metric_programmable_param_type_exp_t"),
    ("ZEX_HOST_MEM_ALLOC_FLAG_USE_HOST_PTR", "ze_host_mem_alloc_flag_t"),
    ("ZE_COMMAND_LIST_FLAG_ENABLE_CMD_VISITING", "ze_command_list_flag_t"),
    ("zes_intel_ras_error_category_exp_t", "zes_ras_error_category_exp_t"),
];

/// A union field whose live member a sibling names. Any other union is opaque bytes.
pub struct Selector {
    pub union: &'static str,
    pub field: &'static str,
    /// The member for each enumerator.
    pub members: &'static [(&'static str, &'static str)],
}

pub const SELECTORS: &[Selector] = &[
    Selector {
        union: "zet_typed_value_t.value",
        field: "type",
        members: &[
            ("ZET_VALUE_TYPE_UINT32", "ui32"),
            ("ZET_VALUE_TYPE_UINT64", "ui64"),
            ("ZET_VALUE_TYPE_FLOAT32", "fp32"),
            ("ZET_VALUE_TYPE_FLOAT64", "fp64"),
            ("ZET_VALUE_TYPE_BOOL8", "b8"),
        ],
    },
    Selector {
        union: "zet_metric_programmable_param_info_exp_t.defaultValue",
        field: "valueInfoType",
        members: &[
            ("ZET_VALUE_INFO_TYPE_EXP_UINT32", "ui32"),
            ("ZET_VALUE_INFO_TYPE_EXP_UINT64", "ui64"),
            ("ZET_VALUE_INFO_TYPE_EXP_FLOAT32", "fp32"),
            ("ZET_VALUE_INFO_TYPE_EXP_FLOAT64", "fp64"),
            ("ZET_VALUE_INFO_TYPE_EXP_BOOL8", "b8"),
        ],
    },
    Selector {
        union: "zet_debug_event_t.info",
        field: "type",
        members: &[
            ("ZET_DEBUG_EVENT_TYPE_DETACHED", "detached"),
            ("ZET_DEBUG_EVENT_TYPE_MODULE_LOAD", "module"),
            ("ZET_DEBUG_EVENT_TYPE_MODULE_UNLOAD", "module"),
            ("ZET_DEBUG_EVENT_TYPE_THREAD_STOPPED", "thread"),
            ("ZET_DEBUG_EVENT_TYPE_THREAD_UNAVAILABLE", "thread"),
            ("ZET_DEBUG_EVENT_TYPE_PAGE_FAULT", "page_fault"),
        ],
    },
];
