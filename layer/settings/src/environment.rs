//! The variables of other software that zetrace reads: the rank, and those that a recording keeps.
//!
//! Only exact names are listed. Any prefix would also match a user's own variable, which may hold a secret.

use std::ffi::OsString;

use crate::value;

/// The innermost launcher comes first: torchrun runs under mpirun, and mpirun inside a Slurm job, and each
/// inherits the rank that the outer one gave it.
const RANK_VARIABLES: &[&str] =
    &["RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "PALS_RANKID", "SLURM_PROCID"];

/// torchrun's `RANK` is too common a word to trust unless this is set too.
const TORCH_WORLD_SIZE: &str = "WORLD_SIZE";

const RECORDED: &[&str] = &[
    "LOCAL_RANK",
    "MPI_LOCALRANKID",
    "OMPI_COMM_WORLD_LOCAL_RANK",
    "OMPI_COMM_WORLD_SIZE",
    "ONEAPI_DEVICE_SELECTOR",
    "PALS_LOCAL_RANKID",
    "PMI_SIZE",
    "SLURM_LOCALID",
    "SLURM_NTASKS",
    "SYCL_CACHE_PERSISTENT",
    "SYCL_DEVICE_FILTER",
    "SYCL_PI_LEVEL_ZERO_BATCH_SIZE",
    "SYCL_PI_LEVEL_ZERO_DEVICE_SCOPE_EVENTS",
    "SYCL_PI_LEVEL_ZERO_USE_COPY_ENGINE",
    "SYCL_PI_LEVEL_ZERO_USE_IMMEDIATE_COMMANDLISTS",
    "SYCL_PROGRAM_COMPILE_OPTIONS",
    "SYCL_UR_USE_LEVEL_ZERO_V2",
    "UR_L0_BATCH_SIZE",
    "UR_L0_DEVICE_SCOPE_EVENTS",
    "UR_L0_USE_COPY_ENGINE",
    "UR_L0_USE_DRIVER_COUNTER_BASED_EVENTS",
    "UR_L0_USE_DRIVER_INORDER_LISTS",
    "UR_L0_USE_IMMEDIATE_COMMANDLISTS",
    "UR_LOADER_USE_LEVEL_ZERO_V2",
    TORCH_WORLD_SIZE,
    "ZES_ENABLE_SYSMAN",
    "ZET_ENABLE_METRICS",
    "ZET_ENABLE_PROGRAM_DEBUGGING",
    "ZET_ENABLE_PROGRAM_INSTRUMENTATION",
    "ZEX_NUMBER_OF_CCS",
    "ZE_AFFINITY_MASK",
    "ZE_ENABLE_ALT_DRIVERS",
    "ZE_ENABLE_HANDLE_LIFETIME",
    "ZE_ENABLE_LAYERS",
    "ZE_ENABLE_LOADER_INTERCEPT",
    "ZE_ENABLE_PARAMETER_VALIDATION",
    "ZE_ENABLE_PCI_ID_DEVICE_ORDER",
    "ZE_ENABLE_TRACING_LAYER",
    "ZE_ENABLE_VALIDATION_LAYER",
    "ZE_FLAT_DEVICE_HIERARCHY",
    "ZE_SERIALIZE",
    "ZE_SHARED_FORCE_DEVICE_ALLOC",
];

/// The Level Zero, SYCL and rank variables of this process that a recording may hold, sorted by name.
pub fn recorded_environment() -> Vec<(String, String)> {
    recorded(std::env::vars_os())
}

fn recorded(variables: impl Iterator<Item = (OsString, OsString)>) -> Vec<(String, String)> {
    let mut kept: Vec<_> = variables
        .filter(|(name, _)| RECORDED.iter().chain(RANK_VARIABLES).any(|allowed| name == allowed))
        .map(|(name, value)| (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned()))
        .collect();
    kept.sort();
    kept
}

pub(crate) fn rank(variables: &[(OsString, OsString)]) -> Option<u32> {
    let number = |wanted: &str| {
        let (_, value) = variables.iter().find(|(name, _)| name == wanted)?;
        value::clean(value).to_str()?.parse().ok()
    };
    let under_torch = number(TORCH_WORLD_SIZE).is_some();
    RANK_VARIABLES.iter().filter(|&&name| name != "RANK" || under_torch).find_map(|name| number(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variables(pairs: &[(&str, &str)]) -> Vec<(OsString, OsString)> {
        pairs.iter().map(|(name, value)| (name.into(), value.into())).collect()
    }

    #[test]
    fn the_innermost_launcher_gives_the_rank() {
        let rank_of = |pairs| rank(&variables(pairs));
        assert_eq!(rank_of(&[]), None);
        assert_eq!(rank_of(&[("SLURM_PROCID", "0"), ("PMI_RANK", "5")]), Some(5));
        assert_eq!(rank_of(&[("PMI_RANK", "1"), ("RANK", "9"), ("WORLD_SIZE", "16")]), Some(9));
        assert_eq!(rank_of(&[("RANK", "9")]), None);
        assert_eq!(rank_of(&[("PMIX_RANK", "-1"), ("PALS_RANKID", " 3\r")]), Some(3));
    }

    #[test]
    fn only_listed_names_are_recorded() {
        let all = variables(&[("ZE_AFFINITY_MASK", "0"), ("ZE_TOKEN", "x"), ("PMI_RANK", "2"), ("A", "b")]);
        let names: Vec<_> = recorded(all.into_iter()).into_iter().map(|(name, _)| name).collect();
        assert_eq!(names, ["PMI_RANK", "ZE_AFFINITY_MASK"]);
    }
}
