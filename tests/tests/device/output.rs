//! What the trace shows of the devices, what the layer adds to the program's calls, and the switch for both.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use zetrace_tests::{Outcome, perfetto};

use crate::scenario::scenario;
use crate::timeline::{Timeline, number, text};
use crate::truth::{assert_exact, driver_log, trace_on_software_driver};

#[test]
fn a_copy_shows_its_direction_bytes_and_bandwidth() {
    let timeline = assert_exact(&scenario("pipeline"));
    let [copy] = timeline.trace.slices_in("copy")[..] else { panic!("not one copy") };
    assert_eq!([&copy["name"], &copy["args"]["bytes"]], [&json!("copy host→device"), &json!(80_000)]);
    // The driver takes a microsecond, and a nanosecond for each eight bytes.
    assert!((copy["args"]["bandwidth_gbps"].as_f64().unwrap() - 80.0 / 11.0).abs() < 0.05, "{copy}");
}

#[test]
fn perfetto_shows_lanes_arrows_and_counters() {
    let (_outcome, timeline) = trace_on_software_driver(&scenario("pipeline"));
    perfetto::assert_imports_whole(&timeline.trace);
    let [lanes, arrows, counters] = perfetto::queries(
        &timeline.trace.path,
        [
            "select thread.name from slice join thread_track on thread_track.id = track_id join thread using (utid) \
             where category in ('kernel', 'copy') order by 1",
            // An arrow to a wait that began first lands on a small slice inside it.
            "select tail.name || ' > ' || coalesce(around.name, tip.name) \
             from flow join slice tail on tail.id = slice_out join slice tip on tip.id = slice_in \
             left join slice around on around.id = tip.parent_id order by 1",
            "select name, max(value), (select value from counter where track_id = track.id order by ts desc) \
             from counter join counter_track track on track.id = track_id \
             where name like '%flight%' or name like '%device%' group by 1 order by 1",
        ],
    );
    assert_eq!(lanes.concat(), ["compute 0.0", "compute 0.0 (overlap 1)", "copy 1.0"]);
    let expected = [
        "alpha > zeEventHostSynchronize",
        "beta > zeEventHostSynchronize",
        "copy host→device > alpha",
        "copy host→device > beta",
        "zeCommandListAppendLaunchKernel > alpha",
        "zeCommandListAppendLaunchKernel > beta",
        "zeCommandListAppendMemoryCopy > copy host→device",
    ];
    assert_eq!(arrows.concat(), expected);
    let peak_and_last =
        |row: &Vec<Value>| (text(&row[0]), row[1].as_f64().unwrap(), row[2].as_f64().unwrap());
    assert_eq!(
        counters.iter().map(peak_and_last).collect::<Vec<_>>(),
        [("commands in flight (count)".into(), 3.0, 0.0), ("memory: device (bytes)".into(), 80_000.0, 0.0)]
    );
}

#[test]
fn perfetto_imports_random_programs_whole() {
    for seed in ["1", "2", "3"] {
        let outcome = scenario("random_program").env("SEED", seed).traced().succeed();
        perfetto::assert_imports_whole(&outcome.trace());
    }
}

fn calls_that_reached_the_driver(outcome: &Outcome) -> BTreeMap<String, u64> {
    let mut counts = BTreeMap::new();
    for call in driver_log(outcome, "call") {
        *counts.entry(text(&call["function"])).or_default() += 1;
    }
    counts
}

#[test]
fn each_call_that_the_layer_adds_is_counted_and_none_is_shown_as_the_programs() {
    for name in ["replayed_back_to_back", "counter_reused", "threads_and_contexts"] {
        let run = scenario(name).env("ZE_SOFTWARE_DRIVER_LOG_CALLS", "1");
        let (mut expected, traced) = (calls_that_reached_the_driver(&run.succeed()), run.traced().succeed());
        let log = traced.log();
        for function in log.functions() {
            assert_eq!(log.calls_to(function).len() as u64, expected[function], "{function}");
        }
        for (function, count) in traced.trace().json["otherData"]["added_calls"].as_object().unwrap() {
            *expected.entry(function.clone()).or_default() += number(count);
        }
        assert_eq!(calls_that_reached_the_driver(&traced), expected);
    }
}

#[test]
fn with_the_device_switched_off_the_driver_gets_only_the_programs_work() {
    let is_query = |function: &str| function.contains("Get");
    for name in ["every_transfer", "device_reset", "counter_reused", "replayed_back_to_back", "getters"] {
        let run = scenario(name).env("ZE_SOFTWARE_DRIVER_LOG_CALLS", "1").env("ZETRACE_DEVICE", "0");
        let outcomes = [run.succeed(), run.traced().succeed()];
        let [untraced, traced] = outcomes.each_ref().map(|outcome| {
            let calls = driver_log(outcome, "call").into_iter().map(|call| text(&call["function"]));
            let commands = driver_log(outcome, "command").into_iter().map(|command| {
                let events = (command["signal"].is_null(), command["waits"].as_array().unwrap().len());
                format!("{} {events:?}", command["function"])
            });
            let mut commands: Vec<_> = commands.collect();
            commands.sort();
            (calls.filter(|function| !is_query(function)).collect::<Vec<_>>(), commands)
        });
        assert_eq!(traced, untraced);
        assert_eq!(Timeline::of(&outcomes[1]).commands.len(), 0);
    }
}

#[test]
fn with_the_device_switched_off_pools_get_no_timestamps() {
    // The fault spoils each timestamp that an event carries, and the log says where it struck.
    let stamped = |setting| {
        let run = scenario("pipeline").env("ZE_SOFTWARE_DRIVER_FAULTS", "zero-timestamps");
        let commands = driver_log(&run.env("ZETRACE_DEVICE", setting).traced().succeed(), "command");
        commands.iter().filter(|command| command["falsified"] == true).count()
    };
    assert_eq!(stamped("0"), 1);
    assert!(stamped("1") >= 3);
}
