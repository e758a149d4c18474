//! The columns of each list as CSV.

use super::List;

/// The keys of each list's columns. A dot leads into a nested object.
pub fn columns(list: List) -> &'static str {
    match list {
        List::Kernels => {
            "name short_name mangled module.name module.hash launches device_ns num_args params argument_bytes \
             registers code_bytes esimd printf attributes required_group_size max_group_size preferred_multiple \
             required_subgroup_size required_subgroups max_subgroup_size max_subgroups private_bytes local_bytes \
             spill_bytes source.file source.function source.line source.column source.entry_line \
             source.entry_column profile.flags profile.free_registers profile.problem group_sizes warnings problems"
        }
        List::Modules => "name format size hash build_flags constants build_ns result build_log problems",
        List::Queues => {
            "name handle device engine ordinal index mode priority flags created_ns created_by destroyed_ns \
             destroyed_by lifetime_ns"
        }
    }
}
