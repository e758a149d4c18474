//! Pauses and ranges from a program's own code.

use std::fs;

use zetrace_tests::{ChromeTrace, Compile, Device, Run, cache, perfetto};

use crate::scenario::{launches, scenario, zetrace};

#[test]
fn objects_lists_and_graphs_made_in_a_pause_are_whole_after_it() {
    let outcome = scenario("resumes").through_zetrace_run(&["--paused"]).succeed();
    let (log, trace) = (outcome.log(), outcome.trace());
    assert_eq!(launches(&log), [2, 2, 2]);
    assert_eq!(log.calls().len(), 6, "{:?}", log.functions());
    assert_eq!(trace.json["otherData"]["commands"]["executed"], 6);
    assert_eq!(trace.slices_named("paused").len(), 2);
    perfetto::assert_imports_whole(&trace);

    let start = outcome.folder().join("start.json");
    zetrace(&[&"export", &outcome.recording(), &"--to", &"1us", &"-o", &start]).assert_success();
    assert_eq!(ChromeTrace::read(start).slices_named("paused").len(), 1, "a cut leaves out the later pause");
}

#[test]
fn pausing_while_another_thread_appends_misuses_no_event_and_times_each_shown_command_truly() {
    let run = scenario("pauses_under_appends").traced().env("ZE_SOFTWARE_DRIVER_LOG", "driver.jsonl");
    let outcome = run.env("ZE_SOFTWARE_DRIVER_LOG_CALLS", "0").succeed();
    assert!(!outcome.read("driver.jsonl").contains("misuse"));
    let log = outcome.log();
    let calls = |function: &str| log.calls_to(function).len();
    let [direct, listed, graphed] = launches(&log);
    let stored = log.calls_to("zeCommandListAppendLaunchKernel");
    let stored = stored.iter().filter(|call| call["args"]["pLaunchFuncArgs"]["groupCountX"] != 2).count();
    assert_eq!(direct, calls("zeCommandListAppendLaunchKernel") - stored);
    assert_eq!(
        [listed, graphed],
        ["zeCommandQueueExecuteCommandLists", "zeCommandListAppendGraphExt"].map(calls)
    );
}

#[test]
fn ranges_nest_and_those_begun_in_a_pause_are_left_out() {
    let trace = scenario("ranges").traced().succeed().trace();
    let names: Vec<_> = trace.slices_in("range").iter().map(|range| range["name"].clone()).collect();
    assert_eq!(names, ["inner", "outer \"quoted\"", "open"]);
    let span = |name| {
        let slice = trace.slices_named(name)[0];
        let start = slice["ts"].as_f64().unwrap();
        (start, start + slice["dur"].as_f64().unwrap())
    };
    let (inner, call) = (span("inner"), span("zeMemAllocShared"));
    assert!(inner.0 <= call.0 && call.1 <= inner.1, "{inner:?} {call:?}");
}

#[test]
fn the_summary_has_each_range_with_the_time_of_its_slice() {
    let outcome = scenario("ranges").traced().succeed();
    let summary = zetrace(&[&"summary", &outcome.recording(), &"--format", &"json"]).stdout;
    let summary: serde_json::Value = serde_json::from_str(&summary).unwrap();
    let (rows, trace) = (summary["ranges"].as_array().unwrap(), outcome.trace());
    assert_eq!(rows.len(), 3);
    for row in rows {
        let micros = trace.slices_named(row["name"].as_str().unwrap())[0]["dur"].as_f64().unwrap();
        assert_eq!((&row["count"], row["total_ns"].as_f64()), (&1.into(), Some((micros * 1000.0).round())));
    }
    assert!(zetrace(&[&"summary", &outcome.recording()]).stdout.contains("outer \"quoted\""));
}

#[test]
fn a_range_that_is_never_closed_lasts_to_the_exit_and_ranges_count_as_slices() {
    let script = zetrace(&[&"header", &"--python"]).stdout
        + "import time\npush('open')\nfor _ in range(20): push('step'); pop()\ntime.sleep(0.05)\n";
    let outcome = Run::new("python3").args(["-c", &script]).traced().succeed();
    assert!(outcome.trace().slices_named("open")[0]["dur"].as_f64().unwrap() >= 49_000.0);
    let small = outcome.folder().join("small.json");
    let said = zetrace(&[&"export", &outcome.recording(), &"--max-slices", &"10", &"-o", &small]).stderr;
    assert!(said.contains("21 slices to 21"), "{said}");
}

#[test]
fn the_header_does_nothing_untraced() {
    for run in [scenario("ranges"), scenario("ranges").activated()] {
        let outcome = run.succeed();
        assert_eq!((outcome.files().len(), outcome.stderr.as_str()), (0, ""));
    }
}

#[test]
fn the_printed_header_is_strict_c() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("user.c");
    fs::write(&source, zetrace(&[&"header"]).stdout + "int main(void) { zetrace_push(\"c\"); return 0; }\n")
        .unwrap();
    let program = Compile::new(source).arg("-std=c99").arg("-pedantic").program();
    assert_eq!(Run::new(&program).traced().succeed().trace().slices_in("range")[0]["name"], "c");
}

#[test]
fn python_marks_ranges_through_the_printed_module() {
    let script =
        zetrace(&[&"header", &"--python"]).stdout + "with marked('épreuve'):\n    pause()\n    resume()\n";
    let run = Run::new("python3").args(["-c", &script]);
    assert_eq!(run.succeed().files().len(), 0);
    let trace = run.traced().succeed().trace();
    assert_eq!(trace.slices_in("range")[0]["name"], "épreuve");
    assert_eq!(trace.slices_named("paused").len(), 1);
}

#[test]
fn a_sycl_program_on_intels_driver_shows_just_the_kernels_between_its_pauses() {
    for use_v2 in ["0", "1"] {
        let run = Run::on_rig(cache::client_python(), Device::Bmg)
            .arg(cache::test_file("programs/long_jobs/phases.py"));
        let run =
            run.env("PYTHONPATH", cache::repository().join("include")).env("PYTHONDONTWRITEBYTECODE", "1");
        let trace = run.env("SYCL_UR_USE_LEVEL_ZERO_V2", use_v2).traced().succeed().trace();
        let kernels = trace.slices_in("kernel");
        assert_eq!((kernels.len(), trace.slices_in("untimed").len()), (70, 0));
        let is_described = |kernel: &&serde_json::Value| {
            kernel["name"].as_str().unwrap().contains("sin") && kernel["args"]["group_size"].is_array()
        };
        assert!(kernels.iter().all(is_described), "{}", kernels[0]);
    }
}
