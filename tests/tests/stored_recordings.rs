//! A recording made by a release opens, whole, in every later one. These files are never made again.

use serde_json::json;
use zetrace_tests::Log;
use zetrace_tests::cache::test_file;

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
