//! A recording made by a release opens, whole, in every later one. These files are never made again.

use serde_json::json;
use zetrace_tests::cache::test_file;
use zetrace_tests::{Log, process, product};

fn commands(log: &Log) -> Vec<&serde_json::Value> {
    log.lines.iter().filter(|line| line.get("command").is_some()).collect()
}

/// The demo, run to its end.
#[test]
fn a_finished_recording_of_version_1_opens_whole() {
    let log = Log::of(test_file("recordings/v1-finished.zetrace"));
    let commands = commands(&log);
    assert_eq!((log.calls().len(), commands.len()), (329, 164));
    assert!(commands.iter().all(|command| command.get("untimed").is_none()));

    let axpy = commands.iter().find(|command| command["command"] == "axpy").unwrap();
    assert_eq!([&axpy["start_ns"], &axpy["end_ns"]], [2_595_010, 3_028_968]);
    assert_eq!(axpy["args"]["global_size"], json!([65536, 1, 1]));
    assert_eq!(axpy["args"]["arguments"], json!([2.0, "alloc2", "alloc3"]));
}

/// The demo, with a driver that crashed in `zeMemFree`. Its records are still in their slots.
#[test]
fn a_crashed_recording_of_version_1_opens_whole() {
    let log = Log::of(test_file("recordings/v1-crashed.zetrace"));
    assert_eq!((log.calls().len(), commands(&log).len()), (273, 114));
    let open = log.calls().into_iter().filter(|call| call["result"] == "unfinished");
    let open: Vec<_> = open.map(|call| &call["function"]).collect();
    assert_eq!(open, ["zeMemFree", "zeFenceHostSynchronize"]);
}

/// A dpnp loop on Intel's driver, copied while it slept. Some launches have chance values in a struct's padding.
#[test]
fn a_snapshot_of_version_2_opens_whole() {
    let file = test_file("recordings/v2-snapshot.zetrace");
    let log = Log::of(&file);
    assert_eq!((log.calls().len(), commands(&log).len()), (762, 19));
    let count = |flags: &[&str]| {
        let text = process::stdout(product::zetrace().args(["log", "--canonical"]).args(flags).arg(&file));
        text.matches(" arg3+0=0x1 arg3+4=0x0 ").count()
    };
    assert_eq!([count(&[]), count(&["--calls"])], [5, 2]);
}
