//! Traces that are too large to open whole.

use serde_json::Value;
use zetrace_tests::{ChromeTrace, Loader, Run, perfetto};

use crate::{DEMO, export, export_both, exporting_within, program};

/// How many calls and commands a trace's slices stand for.
fn represented(trace: &ChromeTrace) -> u64 {
    let count = |slice: &Value| match slice["cat"].as_str() {
        Some("zetrace") => 0,
        Some("api") if slice["args"]["in_calls_ns"].is_null() => 1,
        _ => slice["args"]["count"].as_u64().unwrap_or(1),
    };
    trace.slices_without_arrows().into_iter().map(count).sum()
}

#[test]
fn a_reduced_trace_fits_says_so_and_counts_everything() {
    for limit in [300, 40] {
        let outcome = export_both(DEMO.recording(), &["--max-slices", &limit.to_string()]);
        let trace = outcome.trace();
        assert!(
            outcome.stderr.contains("reduced") && outcome.stderr.contains("--full"),
            "{}",
            outcome.stderr
        );
        assert_eq!(trace.slices_named("reduced trace").len(), 1);
        assert!(trace.slices().len() - 1 <= limit);
        assert_eq!(
            trace.json["otherData"]["reduced"]["full_slices"],
            DEMO.trace().slices_without_arrows().len()
        );
        assert_eq!(represented(&trace), represented(&DEMO.trace()));
    }
}

#[test]
fn a_trace_at_the_limit_is_whole() {
    let limit = DEMO.trace().slices_without_arrows().len().to_string();
    assert_eq!(
        export(DEMO.recording(), "t.json", &["--max-slices", &limit]).1.trace().json,
        DEMO.trace().json
    );
}

#[test]
fn fifty_million_calls_export_in_little_memory_as_a_window_or_reduced() {
    const CALLS: u64 = 50_000_000;
    const LITTLE_MEMORY: &str = "ulimit -d 32768";
    let program = program("busy");
    let recorded = Run::on_software_driver(&program, Loader::V1_8).arg(CALLS.to_string()).traced().succeed();
    let export =
        |name, flags: &[&str]| exporting_within(LITTLE_MEMORY, &recorded.recording(), name, flags).succeed();

    let reduced = export("t.json", &["--max-slices", "10000"]);
    let trace = reduced.trace();
    perfetto::assert_imports_whole(&trace);
    assert!(represented(&trace) > CALLS);
    assert_eq!(trace.json["otherData"]["calls"], represented(&trace) - 1);

    let middle_us = trace.slices_named("middle")[0]["ts"].as_f64().unwrap();
    let [from, to] = [middle_us - 1e3, middle_us + 5e3].map(|micros| format!("{micros}us"));
    let cut = export("t.json", &["--from", &from, "--to", &to]);
    let window = cut.trace();
    perfetto::assert_imports_whole(&window);
    assert_eq!((window.slices_in("kernel").len(), window.slices_in("folded").len()), (1, 0));
}
