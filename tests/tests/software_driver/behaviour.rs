//! What the driver does for a valid program, and what its log says about it.

use serde_json::{Value, json};

use crate::scenario::{column, lines, number, scenario, ticks};

fn duration_ns(command: &Value) -> u64 {
    number(command, "end_ns") - number(command, "start_ns")
}

#[test]
fn a_list_that_waits_for_the_host_holds_back_no_other() {
    let kernels = lines(&scenario("gate").succeed(), "kind", "kernel");
    assert!(kernels[0]["signal"].is_null() && kernels[1]["signal"].is_u64());
    assert!(number(&kernels[1], "submit_ns") < number(&kernels[0], "submit_ns"));
    assert!(number(&kernels[1], "start_ns") > number(&kernels[0], "end_ns"));
}

#[test]
fn commands_overlap_only_out_of_order_and_never_with_a_barrier() {
    let commands = lines(&scenario("order").succeed(), "type", "command");
    let overlaps = commands.windows(2).map(|pair| number(&pair[1], "start_ns") < number(&pair[0], "end_ns"));
    assert_eq!(overlaps.collect::<Vec<_>>(), [true, false, false, false, false]);
}

#[test]
fn lists_run_again_after_a_reset_as_clones_and_inside_immediate_lists() {
    let outcome = scenario("replay").succeed();
    let (kernels, runs) = (lines(&outcome, "kind", "kernel"), lines(&outcome, "kind", "lists"));
    assert_eq!(column(&kernels, "kernel"), json!(["increment", "other", "increment", "other", "increment"]));
    assert_ne!(kernels[0]["list"], kernels[2]["list"]);
    assert_eq!(outcome.stdout, ticks(&runs[..1]));
    assert!(duration_ns(&runs[0]) > duration_ns(&kernels[2]) + duration_ns(&kernels[3]));
}

#[test]
fn a_host_far_ahead_of_a_blocked_list_goes_on_and_calls_can_stay_out_of_the_log() {
    let outcome = scenario("long_run").env("ZE_SOFTWARE_DRIVER_LOG_CALLS", "0").succeed();
    assert_eq!(lines(&outcome, "kind", "kernel").len(), 5000);
    assert!(lines(&outcome, "type", "call").is_empty());
}

#[test]
fn a_mutable_launch_runs_as_it_was_last_changed() {
    let kernels = lines(&scenario("mutate").succeed(), "kind", "kernel");
    let shape = ["kernel", "group_count", "group_size", "global_offset"].map(|field| column(&kernels, field));
    assert_eq!(json!(shape), json!([["iota"], [[2, 1, 1]], [[3, 1, 1]], [[1, 0, 0]]]));
}

#[test]
fn each_replay_of_a_graph_forks_to_the_captured_engine_and_joins() {
    let commands = lines(&scenario("graphs").succeed(), "type", "command");
    assert_eq!(column(&commands, "kind"), json!(["kernel", "copy", "kernel", "graph"].repeat(3)));
    assert_eq!(column(&commands, "engine"), json!(["compute", "copy", "compute", "compute"].repeat(3)));
}

#[test]
fn objects_and_sysman_describe_themselves() {
    assert!(lines(&scenario("introspection").succeed(), "type", "misuse").is_empty());
}

#[test]
fn each_way_to_launch_computes_and_takes_the_time_of_its_shape() {
    let settings = [("ZE_SOFTWARE_DRIVER_LAUNCH_NS", "1_000"), ("ZE_SOFTWARE_DRIVER_GROUP_NS", " 0x10 ")];
    let run = settings.into_iter().fold(scenario("launches"), |run, (name, value)| run.env(name, value));
    let kernels = lines(&run.succeed(), "kind", "kernel");
    assert_eq!(
        column(&kernels, "group_count"),
        json!([[1, 1, 1], [4, 2, 1], [4, 1, 2], [4, 2, 1], [1, 1, 1]])
    );
    assert_eq!(kernels.iter().map(duration_ns).collect::<Vec<_>>(), [1016, 1128, 1128, 2256, 1016]);
    assert_eq!(kernels[3]["launches"][1]["kernel_hex"], "6f646420ff");
    assert_eq!(kernels[4]["arguments"][3], "0001000000000000");
}

#[test]
fn regions_and_images_copy_the_right_bytes() {
    let copies = lines(&scenario("copies").succeed(), "kind", "copy");
    assert_eq!(column(&copies, "bytes"), json!([4, 16, 16, 4]));
    assert_eq!(column(&copies, "destination"), json!(["shared", "image", "image", "system"]));
}

#[test]
fn a_module_that_does_not_parse_has_a_build_log() {
    assert_eq!(scenario("build_log").succeed().stdout, "line 2: error: unknown type \"flaot\"\n");
}

#[test]
fn profile_tokens_follow_the_struct() {
    assert_eq!(scenario("profile").succeed().stdout, "0 1c 2 1 2 3 4 0 14 1 5 6 ");
}

#[test]
fn events_report_the_logged_ticks_of_a_drifting_clock_that_wraps() {
    let outcome = scenario("timestamps")
        .env("ZE_SOFTWARE_DRIVER_RATE", "1000000000")
        .env("ZE_SOFTWARE_DRIVER_KERNEL_BITS", "16")
        .env("ZE_SOFTWARE_DRIVER_DRIFT_PPM", "-10000")
        .succeed();
    let kernels = lines(&outcome, "kind", "kernel");
    assert_eq!((outcome.stdout.clone(), kernels.len()), (ticks(&kernels), 2));
    for kernel in &kernels {
        assert_eq!((number(kernel, "start_tick") + 99_000) % (1 << 16), number(kernel, "end_tick"));
    }
}

#[test]
fn the_clock_describes_itself_as_intels_does() {
    assert_eq!(scenario("clocks").succeed().stdout, "52 19200000 36 32");
}

#[test]
fn a_counter_based_event_holds_its_latest_signal_and_a_waiter_keeps_the_earlier_one() {
    let outcome = scenario("counter_based").succeed();
    assert_eq!(
        column(&lines(&outcome, "kind", "kernel"), "kernel"),
        json!(["latest", "held", "follower"].repeat(3))
    );
    assert_eq!(outcome.stdout, ticks(&lines(&outcome, "kernel", "latest")));
}
