//! A call that returns untraced returns the same traced, whatever its arguments.

use ddi_tables::{Access, Function, SCHEMA, Type};
use zetrace_tests::{Outcome, Run, perfetto};

use crate::{scenario, with_faults};

const CUT_MARK: &str = "…(cut)";
const REFUSAL: &str = "ZE_RESULT_ERROR_INVALID_ARGUMENT";

#[track_caller]
fn assert_unchanged(run: Run) -> Outcome {
    let (plain, traced) = (run.succeed(), run.traced().succeed());
    assert!(!plain.stdout.is_empty() && traced.stdout == plain.stdout);
    assert!(!traced.stderr.contains("internal error"), "{}", traced.stderr);
    traced
}

/// The driver gives `answer` to each function that `is_wanted`, and the program calls those.
fn call_wildly(answer: &str, is_wanted: fn(&Function) -> bool, seed: u32) {
    const ROUNDS: usize = 10;
    // The loader and the program's start need true answers from these.
    let is_needed = |name: &str| {
        ["zeDeviceGet", "zeContextCreate", "zeEventPoolCreate", "zeEventCreate", "zeEventDestroy"]
            .contains(&name)
            || name.starts_with("zer")
            || name.contains("Init")
            || name.contains("DriverGet")
    };
    let functions = SCHEMA.functions.iter().filter(|function| {
        matches!(function.returns, Type::Enum(..)) && is_wanted(function) && !is_needed(function.name)
    });
    let names: Vec<_> = functions.map(|function| function.name).collect();
    let faults: Vec<_> = names.iter().map(|name| format!("{name}={answer}")).collect();
    let run = scenario("wild_arguments").env("ZE_SOFTWARE_DRIVER_FAULTS", faults.join(","));
    let run = run.env("FUNCTIONS", names.join(" ")).env("ROUNDS", ROUNDS.to_string());
    let outcome = assert_unchanged(run.env("SEED", seed.to_string()));
    assert!(outcome.trace().slices_in("api").len() > 40 * ROUNDS);
}

fn call_wildly_with(seeds: std::ops::Range<u32>) {
    let has_no_output =
        |function: &Function| function.params.fields.iter().all(|param| param.access == Access::In);
    for seed in seeds {
        call_wildly(REFUSAL, |_| true, seed);
        call_wildly("0", has_no_output, seed);
    }
}

#[test]
fn wild_arguments_that_the_driver_refuses_or_ignores_do_no_harm() {
    call_wildly_with(0..2);
}

#[test]
#[ignore = "long"]
fn wild_arguments_do_no_harm_over_many_seeds() {
    call_wildly_with(2..52);
}

#[test]
fn what_is_past_a_capture_limit_is_marked() {
    let faults = format!("zeKernelCreate={REFUSAL},zeCommandListAppendWaitOnEvents={REFUSAL}");
    let log = assert_unchanged(with_faults(scenario("past_the_limits"), &faults)).log();
    let descs: Vec<_> = log.calls_to("zeKernelCreate").iter().map(|call| &call["args"]["desc"]).collect();
    let chain: Vec<_> = std::iter::successors(Some(descs[0]), |link| link.get("pNext")).collect();
    assert_eq!((chain.len(), &chain[1]["stype"], chain[33]), (34, &0x0765_4321.into(), &CUT_MARK.into()));
    assert_eq!(
        (&descs[1]["pKernelName"], &descs[1]["pNext"]),
        (&format!("xxx{CUT_MARK}").into(), &"0x10".into())
    );
    assert!(descs[2]["pKernelName"] == "x".repeat(1 << 20) + CUT_MARK);
    let events = log.calls_to("zeCommandListAppendWaitOnEvents")[0]["args"]["phEvents"].as_array().unwrap();
    assert_eq!((events.len() - 1, &events[events.len() - 1]), ((1 << 20) / 8, &CUT_MARK.into()));
}

#[test]
fn a_lost_device_gives_the_same_errors_and_an_untimed_command() {
    let outcome =
        assert_unchanged(with_faults(scenario("loses_the_device"), "zeContextGetStatus=lose-device"));
    assert_eq!(outcome.stdout, "70000001\n".repeat(4));
    assert_eq!(outcome.trace().slices_in("untimed").len(), 1);
}

#[test]
fn odd_and_long_names_load_in_a_strict_parser_and_in_perfetto() {
    let outcome = scenario("odd_names").traced().succeed();
    let names = ["a\"b", "a\\b", "a\nb", "a\u{fffd}b", &"n".repeat(64 << 10)];
    let log = outcome.log();
    let created = log.calls_to("zeKernelCreate").into_iter().map(|call| &call["args"]["desc"]["pKernelName"]);
    assert!(created.eq(names.iter()));
    let trace = outcome.trace();
    assert!(trace.slices_in("kernel").into_iter().map(|slice| &slice["name"]).take(4).eq(&names[..4]));
    assert_eq!(trace.slices_in("kernel").len(), names.len());
    perfetto::assert_imports_whole(&trace);
}
