//! Intel's driver on the rig, as each of its devices.
//!
//! The driver has no clones, and loses runs of a list that is submitted while it is pending. Only graphs are
//! replayed back to back here.

use zetrace_tests::{Device, Run};

use crate::scenario::{RIG_LOG, on_rig};
use crate::timeline::Timeline;
use crate::truth::{
    HERTZ, TICK_NS, all_that_ran_on_rig, assert_exact_on_rig, is_like_on_rig, match_timed, ran_on_rig,
    ticks_to_ns,
};

macro_rules! exact {
    ($($test:ident: $scenario:literal,)*) => {$(
        #[test]
        fn $test() {
            for device in Device::ALL {
                eprintln!("as {device:?}");
                assert_exact_on_rig(&on_rig($scenario, device));
            }
        }
    )*};
}

exact! {
    each_launch_function_is_timed: "every_launch",
    a_counter_that_is_signalled_again_in_flight_times_each_launch: "counter_reused",
    a_counter_that_a_list_has_named_times_each_launch: "counter_reused_after_a_list_named_it",
    no_call_waits_for_work_that_is_held_back: "polled_behind_a_gate",
    both_launches_around_a_reset_by_the_device_are_timed: "device_reset",
    a_launch_is_timed_when_another_list_resets_its_event: "reset_by_another_list",
    a_reset_on_another_thread_loses_nothing: "host_reset_on_another_thread",
    a_launch_outlives_its_counter_based_event: "counter_destroyed_in_flight",
    a_list_that_never_runs_has_no_slice: "never_executed",
    getters_and_timestamp_queries_answer_as_they_do_untraced: "getters",
    mapped_timestamp_events_time_their_commands: "mapped_timestamps",
    a_list_is_timed_at_each_replay_and_after_a_reset: "replayed_then_reset",
    each_replay_of_a_list_with_events_is_timed: "replayed_with_events",
    the_old_signal_of_an_event_is_not_taken_for_the_new_one: "replayed_without_a_reset",
    a_launch_is_timed_in_a_graph_that_resets_its_event: "graph_resets_its_event",
    lists_appended_to_an_immediate_list_are_timed: "appended",
    a_mutable_launch_shows_the_shape_that_it_ran_with: "mutated",
    a_mutable_launch_shows_the_kernel_that_it_ran: "kernel_replaced",
    each_replay_of_a_forked_graph_is_timed: "graphs",
    graph_replays_with_no_wait_between_are_each_timed: "graphs_back_to_back",
    threads_with_their_own_contexts_lose_nothing: "threads_and_contexts",
    a_copy_engine_and_the_kernels_that_wait_for_it_are_timed: "pipeline",
    a_program_that_never_waits_has_its_commands_collected: "never_waits",
    an_ipc_event_shows_a_reset_from_elsewhere_after_the_layer_has_read_it: "ipc_event_reset_elsewhere",
    a_pool_event_gives_its_device_address_and_its_launch_is_timed: "address_of_a_pool_event",
    a_list_and_a_graph_that_run_at_once_on_a_capturing_list_are_timed: "appended_during_a_capture",
}

#[test]
fn thousands_of_lent_events_take_few_file_descriptors() {
    // The rig reports each export of a buffer to a file as an unknown request.
    const EXPORT: &str = "unknown ioctl 0xc00c642d";
    let outcome = on_rig("long_list", Device::Bmg).env("FAKEXE_DEBUG", "1").traced().succeed();
    Timeline::of(&outcome).assert_all_timed();
    assert!((1..=6).contains(&outcome.stderr.matches(EXPORT).count()), "{}", outcome.stderr);
}

#[test]
fn an_empty_copy_is_lent_no_event() {
    let outcome = on_rig("empty_copy", Device::Dg2).traced().succeed();
    assert_eq!(Timeline::of(&outcome).untimed(), ["the driver gave no timestamps"]);
}

#[test]
fn an_aggregate_counter_answers_as_it_does_untraced_and_its_launches_are_untimed() {
    for device in Device::ALL {
        let run = on_rig("aggregate_counter", device);
        let (untraced, traced) = (run.succeed(), run.traced().succeed());
        assert_eq!(traced.stdout, untraced.stdout);
        assert_eq!([ran_on_rig(&traced).len(), Timeline::of(&traced).untimed().len()], [4, 4]);
    }
}

#[test]
fn a_counter_that_is_signalled_again_on_another_engine_adds_no_wait_for_the_first() {
    for device in Device::ALL {
        let outcome = on_rig("counter_signalled_again_on_another_engine", device).traced().succeed();
        let timeline = Timeline::of(&outcome);
        assert_eq!(timeline.commands.len(), 4);
        std::assert_matches!(timeline.untimed()[..], [reason] if reason.contains("used again"));
    }
}

#[test]
fn variables_and_labels_are_named_and_a_launch_with_a_variable_shape_is_timed() {
    let outcome = on_rig("variables_and_labels", Device::Bmg).traced().succeed();
    let (log, timeline) = (outcome.log(), Timeline::of(&outcome));
    let args = |function| &log.calls_to(function)[0]["args"];
    assert_eq!(args("zexCommandListGetVariable")["pVariableDescriptor"]["name"], "groups");
    assert_eq!(args("zexCommandListGetLabel")["pLabelDesc"]["alignment"], 64);
    assert_eq!(args("zexCommandListAppendMIMath")["opArray"][0]["regSource2"], 2);
    assert_eq!(args("zexCommandListAppendJump")["hLabel"], args("zexCommandListGetLabel")["phLabel"]);
    assert_eq!(args("zexVariableSetValue")["hVariable"], args("zexCommandListGetVariable")["phVariable"]);
    let is_any = |_: &_, _: &_| true;
    assert_eq!([timeline.count_named("alpha"), ran_on_rig(&outcome).len()], [1, 1]);
    assert!(match_timed(timeline.commands.iter(), is_any, ran_on_rig(&outcome)).is_empty());
}

#[test]
fn each_copy_fill_and_barrier_is_timed_unless_the_host_does_it_for_a_counter() {
    // The driver has the host do a small copy to or from local memory, and gives a counter no true times for it.
    for (device, by_the_host) in [(Device::Bmg, 0), (Device::Dg2, 4), (Device::Pvc, 4)] {
        let outcome = on_rig("every_transfer", device).traced().succeed();
        let timeline = Timeline::of(&outcome);
        let untimed: Vec<_> = timeline.commands.iter().filter(|command| command.span.is_err()).collect();
        assert_eq!(timeline.commands.len(), 168);
        assert!(
            untimed.len() <= by_the_host && untimed.iter().all(|found| found.category == "copy"),
            "{untimed:?}"
        );
    }
}

#[test]
fn image_copies_are_timed_where_there_are_images() {
    for device in [Device::Bmg, Device::Dg2] {
        assert_exact_on_rig(&on_rig("images", device));
    }
}

#[test]
fn an_event_of_host_scope_gives_the_slice_that_the_program_reads() {
    for device in Device::ALL {
        let outcome = on_rig("host_scope", device).traced().succeed();
        let timeline = Timeline::of(&outcome);
        assert_eq!([timeline.commands.len(), outcome.stdout.lines().count()], [2, 2]);
        for (command, line) in timeline.commands.iter().zip(outcome.stdout.lines()) {
            let ticks: Vec<u64> = line.split(' ').skip(2).map(|word| word.parse().unwrap()).collect();
            let (start_ns, end_ns) = command.span.clone().unwrap();
            assert!((end_ns - start_ns).abs_diff(ticks_to_ns(ticks[1] - ticks[0])) <= TICK_NS, "{line}");
        }
    }
}

#[test]
fn slices_are_right_across_a_wrap_of_either_clock() {
    // The launches take so long that the wrap falls among them, unless the program is slow to start.
    for (device, bits) in [(Device::Bmg, 32), (Device::Dg2, 32), (Device::Dg2, 36), (Device::Pvc, 36)] {
        let wraps_after = |tenths: u64| {
            let run =
                on_rig("paced", device).env("LAUNCHES", "12").env("GROUPS", "50000").env("PAUSE_US", "0");
            let run = run.env("FAKEXE_TICK0", ((1 << bits) - tenths * HERTZ / 10).to_string());
            let log = ran_on_rig(&assert_exact_on_rig(&run).0);
            log[0].ticks[0] < 1 << bits && log[log.len() - 1].ticks[1] > 1 << bits
        };
        assert!((1..20).any(|step| wraps_after(5 * step)), "no run on {device:?} crossed the wrap");
    }
}

fn assert_each_launch_of_more_dpnp_is_timed(use_second_adapter: &str) {
    let run = Run::client("more_dpnp.py", Device::Bmg);
    let run = run.env("SYCL_UR_USE_LEVEL_ZERO_V2", use_second_adapter).env("FAKEXE_LOG", RIG_LOG);
    let outcome = run.traced().succeed();
    let timeline = Timeline::of(&outcome);
    timeline.assert_all_timed();
    let (kernels, others): (Vec<_>, Vec<_>) =
        timeline.commands.iter().partition(|command| command.category == "kernel");
    assert!(kernels.len() > 800, "{}", kernels.len());
    let built_in = match_timed(kernels.into_iter(), is_like_on_rig, all_that_ran_on_rig(&outcome));
    // What is left carries out the copies and fills, which take three kernels at most.
    assert!(built_in.len() <= 3 * others.len(), "{built_in:?}");
}

#[test]
fn each_launch_of_dpnp_is_timed_on_the_first_adapter() {
    assert_each_launch_of_more_dpnp_is_timed("0");
}

#[test]
fn each_launch_of_dpnp_is_timed_on_the_second_adapter() {
    assert_each_launch_of_more_dpnp_is_timed("1");
}
