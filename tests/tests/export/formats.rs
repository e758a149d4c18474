//! JSON, gzip and protobuf.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use zetrace_tests::{Loader, Run, perfetto, process, product};

use crate::{DEMO, assert_same, contents_of, export, export_both, exporting, exporting_within, program};

#[test]
fn protobuf_and_json_give_the_same_slices_flows_arguments_and_counters() {
    let outcome = export_both(DEMO.recording(), &[]);
    assert_eq!((outcome.trace().json, &*outcome.stderr), (DEMO.trace().json, ""));
    assert!(outcome.trace().flow_count() > 100);
}

#[test]
fn gzip_holds_the_plain_trace_and_opens() {
    let (packed, _kept) = export(DEMO.recording(), "t.JSON.gz", &[]);
    assert_eq!(process::stdout(Command::new("gzip").arg("-dc").arg(&packed)), DEMO.read(&DEMO.trace().path));
    assert_eq!(perfetto::query(&packed, "select count(*) from slice")[0][0], DEMO.trace().slices().len());
}

#[test]
fn awkward_names_stay_whole_in_every_format() {
    let long = "k".repeat(64 << 10);
    let names = [b"a\"quote", &b"back\\slash"[..], b"new\nline", b"byte\xff", long.as_bytes()];
    let program = program("named");
    let run = Run::on_software_driver(&program, Loader::V1_8).args(names.map(OsStr::from_bytes));
    let recorded = run.traced().succeed();
    let expected = names.map(|name| [String::from_utf8_lossy(name)]);

    let trace = recorded.trace();
    perfetto::assert_imports_whole(&trace);
    assert_eq!(
        Vec::from_iter(trace.slices_in("kernel").iter().map(|slice| [slice["name"].as_str().unwrap()])),
        expected
    );
    let (protobuf, _kept) = export(recorded.recording(), "t.pftrace", &[]);
    let rows = perfetto::query(protobuf, "select name from slice where category = 'kernel' order by ts");
    assert_eq!(serde_json::json!(rows), serde_json::json!(expected));
    let (tables, _kept) = export(recorded.recording(), "t.parquet", &[]);
    let [rows] = zetrace_tests::duckdb::queries(tables, ["select name from kernels order by execution"]);
    assert_eq!(serde_json::json!(rows), serde_json::json!(expected));
}

#[test]
fn a_process_writes_protobuf_at_exit_and_commands_find_its_recording() {
    let program = program("named");
    let run = Run::on_software_driver(&program, Loader::V1_8).arg("k");
    let outcome = run.traced().env("ZETRACE_EXPORT", "pftrace").succeed();
    let trace = outcome.recording().with_extension("pftrace");
    assert_eq!(outcome.files(), [trace.clone(), outcome.recording()]);
    let (json, _kept) = export(&trace, "t.json", &[]);
    assert_same(&contents_of(&trace), &contents_of(&json));
}

#[test]
fn a_name_that_is_no_trace_or_a_wrong_flag_is_refused_and_nothing_is_written() {
    let cases: [(&str, &[&str], &str); 6] = [
        ("t.zetrace", &[], "must end in .json, .json.gz or .pftrace"),
        ("t.json", &["--format", "pftrace"], "must end in .pftrace"),
        ("missing/t.json", &[], "cannot write missing/t.json"),
        ("t.json", &["--from", "2s", "--to", "1s"], "--from is later than --to"),
        ("t.json", &["--to", "soon"], "expected a time"),
        ("t.json", &["--rank", "3"], "no recording has a rank"),
    ];
    for (output, flags, complaint) in cases {
        let outcome = exporting(DEMO.recording(), output, flags).finish();
        assert_eq!((outcome.status.code(), outcome.files()), (Some(2), vec![]));
        assert!(outcome.stderr.contains(complaint), "{}", outcome.stderr);
    }
}

#[test]
fn a_write_that_fails_names_the_cause_and_leaves_no_file() {
    let outcome = exporting_within("ulimit -f 16", &DEMO.recording(), "t.pftrace", &[]).finish();
    assert_eq!((outcome.status.code(), outcome.files()), (Some(2), vec![]));
    assert!(outcome.stderr.contains("file size limit"), "{}", outcome.stderr);
}

#[test]
fn a_terminal_shows_progress() {
    let on_terminal = Run::new("script").args(["-qec", r#""$COMMAND" export "$REC" -o t.json"#, "/dev/null"]);
    let run = on_terminal.env("COMMAND", product::zetrace_path()).env("REC", DEMO.recording());
    assert!(run.env("TERM", "xterm").succeed().stdout.contains("zetrace: exporting"));
}
