//! Runs the scenarios of `programs/long_jobs`, and checks the launches that most of them share.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::LazyLock;

use serde_json::{Value, json};
use zetrace_tests::{ChromeTrace, Compile, Compiled, Loader, Log, Run, cache, process, product};

const LOADER: Loader = Loader::V1_33;
pub const KERNELS: [&str; 3] = ["direct", "listed", "graphed"];

/// An untraced run.
pub fn scenario(name: &str) -> Run {
    static PROGRAM: LazyLock<Compiled> = LazyLock::new(|| {
        let fixture = cache::test_file("tests/software_driver/scenarios");
        let compile = Compile::new("long_jobs/scenarios.cpp").arg(fixture.join("main.cpp"));
        let compile = compile.arg("-I").arg(fixture).arg("-I").arg(cache::repository().join("include"));
        compile.arg("-Wno-missing-field-initializers").link(LOADER).program()
    });
    Run::on_software_driver(&*PROGRAM, LOADER).arg(name)
}

pub fn zetrace(arguments: &[&dyn AsRef<OsStr>]) -> process::Output {
    process::output(product::zetrace().args(arguments))
}

pub fn export(recording: &Path) -> ChromeTrace {
    let trace = recording.with_extension("exported.json");
    zetrace(&[&"export", &recording, &"-o", &trace]).assert_success();
    ChromeTrace::read(trace)
}

pub fn commands<'a>(log: &'a Log, name: &str) -> Vec<&'a Value> {
    log.lines.iter().filter(|line| line["command"] == name).collect()
}

/// How often each of [`KERNELS`] ran. Each run must be timed, and have the shape and arguments that it was given.
#[track_caller]
pub fn launches(log: &Log) -> [usize; 3] {
    [(KERNELS[0], 2), (KERNELS[1], 3), (KERNELS[2], 4)].map(|(name, groups)| {
        let found = commands(log, name);
        for command in &found {
            let args = &command["args"];
            assert!(command["end_ns"].is_u64(), "{command}");
            assert_eq!(
                (&args["group_count"], &args["group_size"]),
                (&json!([groups, 1, 1]), &json!([8, 1, 1]))
            );
            let arguments = args["arguments"].to_string();
            assert!(arguments.contains("+0x10\"") && arguments.contains("42"), "{command}");
        }
        found.len()
    })
}
