//! Lists, events and commands of each kind on the software driver.

use std::collections::BTreeSet;

use zetrace_tests::Loader;

use crate::scenario::{scenario, scenario_on, with_faults};
use crate::truth::{assert_exact, driver_log, trace_on_software_driver};

/// Each is a test that the scenario's timeline equals the driver's log, also where the driver finishes work
/// inside the append, keeps timestamps over a reset and uses handles again.
macro_rules! exact {
    ($($test:ident: $scenario:literal,)*) => {$(
        #[test]
        fn $test() {
            assert_exact(&scenario($scenario));
            assert_exact(&with_faults($scenario, "finish-in-append,stale-timestamps,reuse-handles"));
        }
    )*};
}

exact! {
    each_copy_fill_and_barrier_is_timed_with_each_event_on_each_list: "every_transfer",
    each_launch_function_is_timed_with_each_event_on_each_list: "every_launch",
    a_launch_of_several_kernels_is_one_timed_command: "multiple_launches",
    image_copies_are_timed_with_their_bytes: "images",
    launches_that_signal_one_counter_with_no_wait_between_each_get_their_time: "counter_reused",
    a_counter_that_a_list_has_named_times_each_launch: "counter_reused_after_a_list_named_it",
    no_call_waits_for_work_that_is_held_back: "polled_behind_a_gate",
    both_launches_around_a_reset_by_the_device_are_timed: "device_reset",
    a_launch_is_timed_when_another_list_resets_its_event: "reset_by_another_list",
    a_launch_is_timed_when_a_list_that_runs_much_later_resets_its_event: "reset_by_a_later_list",
    the_old_signal_of_an_event_is_not_taken_for_the_new_one: "replayed_without_a_reset",
    a_launch_is_timed_in_a_graph_that_resets_its_event: "graph_resets_its_event",
    a_launch_outlives_its_counter_based_event: "counter_destroyed_in_flight",
    getters_and_timestamp_queries_answer_as_they_do_untraced: "getters",
    mapped_timestamp_events_time_their_commands: "mapped_timestamps",
    an_event_seen_through_an_ipc_handle_times_its_command: "ipc_event",
    each_replay_of_a_list_with_events_is_timed: "replayed_with_events",
    replays_with_no_wait_between_are_each_timed: "replayed_back_to_back",
    a_list_that_is_twice_in_one_submission_is_timed_twice: "twice_in_one_submission",
    a_clone_is_timed_after_its_original_is_gone: "cloned",
    lists_appended_to_an_immediate_list_are_timed: "appended",
    lists_appended_with_no_wait_between_are_each_timed: "appended_back_to_back",
    a_mutable_launch_shows_the_shape_that_it_ran_with: "mutated",
    a_mutable_launch_shows_the_kernel_that_it_ran: "kernel_replaced",
    each_replay_of_a_forked_graph_is_timed: "graphs",
    graph_replays_with_no_wait_between_are_each_timed: "graphs_back_to_back",
    threads_with_their_own_contexts_lose_nothing: "threads_and_contexts",
    an_append_that_the_driver_refuses_leaves_no_command: "refused_append",
    lists_are_timed_again_after_a_capture_with_an_unjoined_fork: "after_an_unjoined_fork",
}

#[test]
fn a_thousand_launches_with_the_reset_on_another_thread_are_a_thousand_slices() {
    assert_eq!(assert_exact(&scenario("host_reset_on_another_thread")).commands.len(), 1000);
}

#[test]
fn a_list_that_is_reset_shows_its_new_kernels() {
    let timeline = assert_exact(&scenario("replayed_then_reset"));
    let counts = ["alpha", "beta", "gamma", "delta", "epsilon"].map(|name| timeline.count_named(name));
    assert_eq!(counts, [100, 100, 100, 1, 1]);
}

#[test]
fn a_clone_that_runs_beside_its_original_gets_no_time_but_its_own() {
    let (_outcome, timeline) = trace_on_software_driver(&scenario("clone_beside_its_original"));
    assert_eq!(timeline.commands.len(), 8);
}

#[test]
fn a_mutable_launch_that_signals_a_counter_without_timestamps_is_untimed() {
    let (_outcome, timeline) = trace_on_software_driver(&scenario("mutated_with_a_plain_counter"));
    assert_eq!(
        timeline.untimed().iter().filter(|reason| reason.contains("cannot carry timestamps")).count(),
        2
    );
}

#[test]
fn a_list_that_never_runs_has_no_slice_though_its_event_has_old_timestamps() {
    let timeline = assert_exact(&with_faults("never_executed", "stale-timestamps"));
    assert_eq!([timeline.count_named("alpha"), timeline.count_named("beta")], [1, 0]);
}

#[test]
fn a_command_whose_event_is_destroyed_unsignalled_is_untimed() {
    let (_outcome, timeline) = trace_on_software_driver(&with_faults("destroyed_unsignalled", "lenient"));
    std::assert_matches!(timeline.untimed()[..], [reason] if reason.contains("destroyed"));
}

#[test]
fn a_driver_that_refuses_timestamps_on_ipc_pools_is_asked_again_without() {
    let (_outcome, timeline) = trace_on_software_driver(&with_faults("ipc_event", "no-ipc-timestamps"));
    assert_eq!(timeline.commands.len(), 2);
    std::assert_matches!(timeline.untimed()[..], [reason] if reason.contains("cannot carry timestamps"));
}

#[test]
fn a_driver_that_lends_no_event_leaves_commands_untimed_and_the_program_unharmed() {
    let run = with_faults("replayed_then_reset", "zeEventPoolCreate=ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY");
    let (_outcome, timeline) = trace_on_software_driver(&run);
    assert_eq!(timeline.untimed().iter().filter(|reason| reason.contains("lent")).count(), 302);
}

#[test]
fn each_device_and_tile_has_its_own_commands_on_its_own_clock() {
    let (outcome, timeline) = trace_on_software_driver(&scenario("devices_and_tiles"));
    timeline.assert_all_timed();
    // Each launch has a group count of its own.
    let place = |line: &serde_json::Value| {
        let command = timeline.commands.iter().find(|found| found.args["group_count"] == line["group_count"]);
        Some((format!("{} {}", line["device"], line["tile"]), command?.device.clone()))
    };
    let pairs: BTreeSet<_> = driver_log(&outcome, "command").iter().filter_map(place).collect();
    let devices: BTreeSet<_> = pairs.iter().map(|(_, device)| device).collect();
    assert_eq!([pairs.len(), devices.len()], [4, 4], "{pairs:?}");
}

#[test]
fn commands_are_timed_through_each_loader() {
    for loader in Loader::ON_HOST {
        for name in ["replayed_then_reset", "replayed_back_to_back", "pipeline", "devices_and_tiles"] {
            assert_exact(&scenario_on(name, loader));
            assert_exact(&scenario_on(name, loader).env("ZE_ENABLE_LOADER_INTERCEPT", "1"));
        }
    }
}

#[test]
fn the_validation_layer_finds_no_fault_in_what_is_added() {
    for name in ["every_transfer", "device_reset", "counter_reused", "replayed_back_to_back", "mutated"] {
        let run = scenario(name).env("ZE_ENABLE_VALIDATION_LAYER", "1");
        assert_exact(&run.env("ZE_ENABLE_PARAMETER_VALIDATION", "1"));
    }
    // Untraced too, this check refuses appends to immediate lists.
    for name in ["replayed_back_to_back", "replayed_then_reset"] {
        let run = scenario(name).env("ZE_ENABLE_VALIDATION_LAYER", "1");
        assert_exact(&run.env("ZE_ENABLE_HANDLE_LIFETIME", "1"));
    }
}
