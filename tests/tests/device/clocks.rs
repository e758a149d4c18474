//! Device clocks that wrap, drift and lie. The timeline's own tests simulate the long runs.

use zetrace_tests::Run;

use crate::scenario::scenario;
use crate::timeline::{Timeline, number};
use crate::truth::{assert_exact, ran_on_software_driver, trace_on_software_driver};

/// Launches of ten milliseconds each.
fn slow(name: &str, launches: u32, pause_us: u32) -> Run {
    let run = scenario(name).env("GROUPS", "1").env("ZE_SOFTWARE_DRIVER_LAUNCH_NS", "10000000");
    run.env("LAUNCHES", launches.to_string()).env("PAUSE_US", pause_us.to_string())
}

/// 32 bits wrap in little more than a second at this rate.
const FAST_HERTZ: &str = "4000000000";

#[test]
fn a_wrap_between_start_and_end_leaves_the_slice_right() {
    let run = slow("paced", 120, 0).env("ZE_SOFTWARE_DRIVER_RATE", FAST_HERTZ);
    let wraps_inside = |_| {
        let (outcome, timeline) = trace_on_software_driver(&run);
        timeline.assert_all_timed();
        ran_on_software_driver(&outcome).iter().any(|ran| ran.ticks[1] < ran.ticks[0])
    };
    assert!((0..10).any(wraps_inside));
}

#[test]
fn a_wrap_between_submit_and_start_leaves_the_slice_right() {
    // The pause is longer than one turn of the clock.
    assert_exact(&slow("held_back", 1, 1_200_000).env("ZE_SOFTWARE_DRIVER_RATE", FAST_HERTZ));
}

#[test]
fn each_width_of_timestamp_gives_the_same_durations() {
    for (bits, kernel_bits) in [(32, 32), (36, 32), (36, 36), (64, 64)] {
        let run = slow("paced", 5, 0).env("ZE_SOFTWARE_DRIVER_BITS", bits.to_string());
        let run = run.env("ZE_SOFTWARE_DRIVER_KERNEL_BITS", kernel_bits.to_string());
        let just_before_the_wrap = (u64::MAX >> (64 - kernel_bits)) - 500_000;
        assert_exact(&run.env("ZE_SOFTWARE_DRIVER_START_TICK", just_before_the_wrap.to_string()));
    }
}

#[test]
fn a_drifting_clock_keeps_each_slice_in_place() {
    for ppm in ["200", "-200", "5000"] {
        let timeline = assert_exact(&slow("paced", 8, 30_000).env("ZE_SOFTWARE_DRIVER_DRIFT_PPM", ppm));
        let error_ns = number(&timeline.trace.json["otherData"]["devices"][0]["clock_error_ns"]);
        assert!((1..5_000).contains(&error_ns), "{error_ns}");
    }
}

#[test]
fn zeros_and_an_end_before_the_start_are_untimed_and_do_not_stretch_the_trace() {
    for bits in ["32", "64"] {
        let run =
            slow("paced", 4, 0).env("ZE_SOFTWARE_DRIVER_FAULTS", "zero-timestamps#2,reversed-timestamps#3");
        let run = run.env("ZE_SOFTWARE_DRIVER_BITS", "64").env("ZE_SOFTWARE_DRIVER_KERNEL_BITS", bits);
        let (_outcome, timeline) = trace_on_software_driver(&run);
        let timed: Vec<_> = timeline.commands.iter().map(|command| command.span.is_ok()).collect();
        assert_eq!(timed, [true, false, false, true]);

        let end = |event: &serde_json::Value| {
            event["ts"].as_f64().unwrap_or(0.0) + event["dur"].as_f64().unwrap_or(0.0)
        };
        let last_call = timeline.trace.slices_in("api").into_iter().map(end).fold(0.0, f64::max);
        assert!(timeline.trace.events().iter().all(|event| end(event) <= last_call));
    }
}

#[test]
fn a_clock_that_cannot_be_read_leaves_commands_untimed() {
    let fault = "zeDeviceGetGlobalTimestamps=ZE_RESULT_ERROR_UNSUPPORTED_FEATURE";
    let outcome = slow("paced", 1, 0).env("ZE_SOFTWARE_DRIVER_FAULTS", fault).traced().succeed();
    assert_eq!(Timeline::of(&outcome).untimed(), ["the device's clock could not be read"]);
}
