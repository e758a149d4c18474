//! A cut keeps exactly the slices that it names, with the arrows between them.

use serde_json::Value;

use crate::{DEMO, export, export_both};

/// Returns the number of arrows.
#[track_caller]
fn assert_keeps(flags: &[&str], is_kept: impl Fn(&Value) -> bool) -> usize {
    let (whole, cut) = (DEMO.trace(), export_both(DEMO.recording(), flags).trace());
    let mut expected = whole.slices_without_arrows();
    expected.retain(|slice| is_kept(slice));
    assert!(!expected.is_empty() && expected.len() < whole.slices_without_arrows().len());
    let sorted =
        |slices: Vec<&Value>| std::collections::BTreeSet::from_iter(slices.iter().map(ToString::to_string));
    assert_eq!(sorted(cut.slices_without_arrows()), sorted(expected));
    cut.flow_count()
}

fn span_ns(slice: &Value) -> (u64, u64) {
    let [start, duration] =
        ["ts", "dur"].map(|key| (slice[key].as_f64().unwrap_or(0.0) * 1e3).round() as u64);
    (start, start + duration)
}

#[test]
fn a_time_window_keeps_what_touches_it_and_the_counters_at_its_start() {
    let whole = DEMO.trace();
    let mut kernels = Vec::from_iter(whole.slices_in("kernel").into_iter().map(span_ns));
    kernels.sort();
    let (from, to) = (kernels[kernels.len() / 4].1, kernels[kernels.len() / 2].0);
    let flags = ["--from", &format!("{from}ns"), "--to", &format!("{to} ns")];
    assert!(assert_keeps(&flags, |slice| span_ns(slice).0 <= to && span_ns(slice).1 >= from) > 0);

    let cut = export(DEMO.recording(), "t.json", &flags).1.trace();
    let memory = cut.events().iter().filter(|event| event["name"] == "memory: device");
    assert_eq!(memory.map(|event| span_ns(event).0).min(), Some(from));
}

#[test]
fn functions_and_kernels_are_chosen_by_glob() {
    let is_axpy =
        |slice: &Value| slice["cat"] == "kernel" && slice["name"].as_str().unwrap().starts_with("axpy");
    let is_launch = |slice: &Value| slice["name"] == "zeCommandListAppendLaunchKernel";
    assert_eq!(assert_keeps(&["--function", "*launchkernel"], is_launch), 0);
    let arrows =
        assert_keeps(&["--function", "*LaunchKernel", "--kernel", "axpy*"], |s| is_axpy(s) || is_launch(s));
    assert_eq!(arrows, DEMO.trace().slices().into_iter().filter(|slice| is_axpy(slice)).count());
}

#[test]
fn a_thread_keeps_its_calls_and_the_commands_that_it_submitted() {
    let whole = DEMO.trace();
    let named =
        |name: &str| whole.events().iter().find(|event| event["ph"] == "M" && event["args"]["name"] == name);
    let solver = &named("solver").unwrap()["tid"];
    let tiles = ["device3: Software GPU, tile 0", "device4: Software GPU, tile 1"]
        .map(|name| &named(name).unwrap()["pid"]);
    for thread in ["solv*", &solver.to_string()] {
        assert_keeps(&["--thread", thread], |slice| {
            slice["tid"] == *solver || tiles.contains(&&slice["pid"])
        });
    }
}

#[test]
fn a_cut_that_keeps_nothing_says_so() {
    let (_, outcome) = export(DEMO.recording(), "t.json", &["--kernel", "absent"]);
    assert!(outcome.stderr.contains("no call and no command") && outcome.trace().slices().is_empty());
}
