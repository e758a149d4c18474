//! `zetrace check`.

use serde_json::{Value, json};
use zetrace_tests::{Compile, Device, Loader, Outcome, Run, cache};

use crate::{json_of, only, scenario, with, zetrace};

const FAULTS: &str = "ZE_SOFTWARE_DRIVER_FAULTS";

#[track_caller]
fn findings(outcome: &Outcome, status: i32) -> Value {
    let output = zetrace("check --format json", outcome.recording());
    assert_eq!(output.status.code(), Some(status), "{output:?}");
    json_of(&output)
}

fn column(entries: &Value, key: &str) -> Value {
    entries.as_array().unwrap().iter().map(|entry| entry[key].clone()).collect()
}

#[test]
fn a_tidy_program_has_no_finding_even_where_handles_are_reused_or_calls_hidden() {
    let run = scenario("tidy").env("GROUPS", "4");
    let settings =
        [(FAULTS, "reuse-handles"), ("ZETRACE_EXCLUDE", "*Destroy,zeMemFree"), ("ZETRACE_DEVICE", "0")];
    for (name, value) in settings {
        assert_eq!(findings(&run.clone().env(name, value).succeed(), 0), json!([]), "{name}");
    }
}

#[test]
fn exactly_the_true_leak_is_reported_and_errors_by_name() {
    let faults = "zeMemAllocDevice#2=ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,lenient,reuse-handles";
    let found = findings(&scenario("one_leak").env(FAULTS, faults).succeed(), 1);
    assert_eq!(column(&found, "kind"), json!(["error", "error", "leak"]));
    let leak = only(&found, "kind", "leak");
    assert_eq!(
        (&leak["bytes"], column(&leak["calls"], "function")),
        (&json!(4096), json!(["zeMemAllocDevice"]))
    );
    assert_eq!(only(&found, "result", "ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY")["count"], 1);
    let build = only(&found, "function", "zeModuleCreate");
    assert!(build["count"] == 2 && build["notes"].to_string().contains("no-such-type"), "{build}");
}

#[test]
fn a_stale_handle_names_both_libraries_even_if_the_call_crashes() {
    let owner = Compile::new("answers/owner.c").link(Loader::NEWEST).library();
    let run = scenario("stale").env("OWNER", &owner);
    for (run, result) in [
        (run.clone(), "ZE_RESULT_ERROR_INVALID_ARGUMENT"),
        (run.env(FAULTS, "zeEventHostSignal=crash"), "unfinished"),
    ] {
        let found = findings(&run.finish(), 1);
        for (kind, object) in [("double_destroy", "list1"), ("use_after_destroy", "event1")] {
            let finding = only(&found, "kind", kind);
            assert_eq!(
                ["object", "destroyed_by", "used_by"].map(|key| &finding[key]),
                [object, "libowner.so", "main"]
            );
        }
        assert_eq!(only(&found, "kind", "use_after_destroy")["calls"][1]["result"], result);
    }
}

#[test]
fn a_pointer_that_was_freed_after_it_was_set_is_found_at_the_launch() {
    let found = findings(&scenario("freed_pointer").succeed(), 1);
    let finding = only(&found, "kind", "freed_pointer");
    assert_eq!(json!([finding["kernel"], finding["argument"], finding["count"]]), json!(["reader", 1, 1]));
    assert_eq!(
        column(&finding["calls"], "function"),
        json!(["zeMemFree", "zeCommandListAppendLaunchKernel"])
    );
    assert_eq!(only(&found, "kind", "double_destroy")["object"], "alloc1");
}

#[test]
fn a_hang_names_the_open_call_the_commands_and_the_event_that_nothing_signals() {
    let found = findings(&scenario("unsignalled").finish(), 1);
    assert_eq!(column(&found, "kind"), json!(["hang"]));
    let (chain, commands) = (&found[0]["chain"], &found[0]["commands"]);
    assert_eq!(column(chain, "waiter"), json!(["zeEventHostSynchronize", "beta on list2", "alpha on list1"]));
    assert_eq!(column(chain, "event"), json!(["event4", "event3", "event2"]));
    assert_eq!(column(chain, "signaller"), json!(["beta on list2", "alpha on list1", null]));
    assert_eq!(["alpha", "beta", "gamma"].map(|name| with(commands, "name", name).len()), [1, 1, 0]);
}

#[test]
fn the_hints_lead_from_a_killed_run_to_the_code_that_made_the_stuck_calls() {
    let after = |text: &str, start: &str| {
        let (_, rest) = text.split_once(start).unwrap_or_else(|| panic!("no {start:?} in {text}"));
        rest.lines().next().unwrap().to_owned()
    };
    let killed = scenario("unsignalled").through_zetrace_run(&[]).finish();
    let checked = zetrace("check", after(&killed.stderr, "zetrace check "));
    let functions = after(&checked.stderr, "ZETRACE_STACKS=");
    assert_eq!(functions, "zeCommandListAppendLaunchKernel,zeEventHostSynchronize");

    let again = scenario("unsignalled").env("ZETRACE_STACKS", functions).finish();
    let checked = zetrace("check", again.recording());
    assert!(checked.stdout.contains("      from ") && !checked.stderr.contains("STACKS"), "{checked:?}");
    let callers = column(&findings(&again, 1)[0]["calls"], "callers");
    let names_scenario = |frames: &Value| frames.to_string().contains("unsignalled");
    assert_eq!(
        callers.as_array().unwrap().iter().filter(|frames| names_scenario(frames)).count(),
        3,
        "{callers}"
    );
}

#[test]
fn a_deadlock_is_found_behind_a_polling_loop() {
    let found = findings(&scenario("deadlock").finish(), 1);
    let hang = only(&found, "kind", "hang");
    assert_eq!(hang["function"], "zeEventQueryStatus");
    assert_eq!(column(&hang["chain"], "closes_cycle"), json!([false, false, true]));
}

#[test]
fn advice_does_not_change_the_exit_status() {
    let found = findings(&scenario("wasteful").succeed(), 0);
    let kinds =
        ["repeated_build", "allocation_in_loop", "wait_after_launch", "tiny_copies", "register_spill"];
    assert_eq!(column(&found, "kind"), json!(kinds));
    assert_eq!(column(&found, "count"), json!([2, 120, 120, 120, 1]));
}

#[test]
fn the_real_clients_have_no_error() {
    let dpnp = |use_v2| Run::client("more_dpnp.py", Device::Bmg).env("SYCL_UR_USE_LEVEL_ZERO_V2", use_v2);
    for run in [
        dpnp("0"),
        dpnp("1"),
        Run::client("pyzes_example.py", Device::Bmg),
        Run::on_rig(cache::lstopo(), Device::Bmg),
    ] {
        let found = findings(&run.traced().env("ZETRACE_EXPORT", "none").succeed(), 0);
        assert!(
            ["error", "leak", "warning"].iter().all(|kind| with(&found, "kind", kind).is_empty()),
            "{found:#}"
        );
    }
}
