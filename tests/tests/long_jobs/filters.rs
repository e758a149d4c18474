//! Choosing functions, kernels and ranks.

use std::collections::BTreeSet;

use serde_json::json;
use zetrace_tests::{Outcome, perfetto};

use crate::scenario::{launches, scenario, zetrace};

fn with(flags: &[&str]) -> Outcome {
    scenario("plain").through_zetrace_run(flags).succeed()
}

#[test]
fn an_included_kernel_keeps_its_name_and_shape_though_the_calls_that_made_it_are_hidden() {
    let outcome = with(&["--include", "DIRECT, graph*"]);
    let (log, trace) = (outcome.log(), outcome.trace());
    assert_eq!(launches(&log), [2, 0, 2]);
    let submitting = [
        "zeCommandListAppendGraphExt",
        "zeCommandListAppendLaunchKernel",
        "zeCommandQueueExecuteCommandLists",
    ];
    assert_eq!(BTreeSet::from_iter(log.functions()), submitting.into());
    assert_eq!(trace.slices_named("filtered")[0]["args"]["include"], "DIRECT,graph*");
    assert_eq!(trace.json["otherData"]["commands"]["untimed"], 0);
    assert_eq!(
        trace.json["otherData"]["omissions"],
        json!([r#"the recording includes only ["DIRECT", "graph*"]"#])
    );
    perfetto::assert_imports_whole(&trace);
}

#[test]
fn excluded_functions_and_kernels_are_gone_and_the_rest_is_whole() {
    let (whole, log) = (with(&[]).log(), with(&["--exclude", "zeKernel*,*Synchronize,listed"]).log());
    assert_eq!((launches(&whole), launches(&log)), ([2, 2, 2], [2, 0, 2]));
    let is_kept = |name: &&str| !name.starts_with("zeKernel") && !name.ends_with("Synchronize");
    let mut expected: Vec<_> = whole.functions().into_iter().filter(is_kept).collect();
    expected.remove(expected.iter().position(|name| name.ends_with("LaunchKernel")).unwrap());
    assert_eq!(log.functions(), expected);
}

#[test]
fn an_excluded_submission_has_no_commands() {
    assert_eq!(launches(&with(&["--exclude", "*ExecuteCommandLists"]).log()), [2, 0, 2]);
}

#[test]
fn recordings_that_are_filtered_differently_never_pass_as_the_same() {
    let runs = [with(&["--exclude", "zeFence*"]), with(&["--exclude", "zeFence*"]), with(&[])];
    let status =
        |other: usize| zetrace(&[&"diff", &runs[0].recording(), &runs[other].recording()]).status.code();
    assert_eq!(status(1), Some(0));
    assert_ne!(status(2), Some(0));
}

#[test]
fn only_the_chosen_ranks_write_or_say_anything() {
    let rank =
        |rank| scenario("ranges").env("PMI_RANK", rank).through_zetrace_run(&["--ranks", "0,8-15"]).succeed();
    assert_eq!(rank("9").recordings().len(), 1);
    let spared = rank("7");
    assert_eq!((spared.files().len(), spared.stderr.as_str()), (0, ""));
}

#[test]
fn a_backtrace_names_the_frames_of_a_program_that_the_dynamic_linker_started() {
    let run = scenario("allocates").through("/lib64/ld-linux-x86-64.so.2");
    let log = run.traced().env("ZETRACE_STACKS", "zeMemAlloc*").succeed().log();
    let frames = log.calls_to("zeMemAllocShared")[0]["backtrace"].to_string();
    assert!(frames.contains("allocate_here() at "), "{frames}");
}

#[test]
fn backtraces_are_addresses_at_exit_and_have_names_and_lines_when_read() {
    let outcome = scenario("allocates").traced().env("ZETRACE_STACKS", "zeMemAlloc*").succeed();
    let (log, trace) = (outcome.log(), outcome.trace());
    let frames = log.calls_to("zeMemAllocShared")[0]["backtrace"].to_string();
    assert!(frames.contains("allocate_here() at ") && frames.contains("scenarios.cpp:"), "{frames}");
    assert!(!frames.contains("libze_trace_layer"), "{frames}");
    assert_eq!(log.calls().iter().filter(|call| call.get("backtrace").is_some()).count(), 1);
    assert!(
        trace.slices_named("zeMemAllocShared")[0]["args"]["backtrace"].to_string().contains("\"scenarios+0x")
    );
}
