//! `zetrace export`: its formats agree with each other, and its cuts, merges and reductions lose only what they say.

mod cuts;
mod formats;
mod large;
mod ranks;
mod tables;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use zetrace_tests::perfetto::{self, Rows};
use zetrace_tests::{Compile, Compiled, Loader, Outcome, Run, product};

/// Two threads on three devices, with copies, kernels and arrows of each kind.
static DEMO: LazyLock<Outcome> =
    LazyLock::new(|| Run::new(product::zetrace_path()).loader(Loader::V1_8).arg("demo").succeed());

fn program(name: &str) -> Compiled {
    Compile::new(format!("export/{name}.c")).link(Loader::V1_8).program()
}

/// `zetrace export`, in a new folder.
fn exporting(recordings: impl AsRef<OsStr>, output: &str, flags: &[&str]) -> Run {
    Run::new(product::zetrace_path()).arg("export").arg(recordings).args(["-o", output]).args(flags)
}

/// The path of an output that lasts as long as the run beside it.
fn export(recordings: impl AsRef<OsStr>, output: &str, flags: &[&str]) -> (PathBuf, Outcome) {
    let outcome = exporting(recordings, output, flags).succeed();
    (outcome.folder().join(output), outcome)
}

/// Exports JSON and protobuf, asserts that Perfetto takes all of the one and finds the same in the other, and
/// returns the run that wrote the JSON.
#[track_caller]
fn export_both(recordings: impl AsRef<OsStr>, flags: &[&str]) -> Outcome {
    let [(json, outcome), (protobuf, _kept)] =
        ["t.json", "t.pftrace"].map(|name| export(&recordings, name, flags));
    let (contents, trace) = (contents_of(&json), outcome.trace());
    let [errors, slices, flows, ..] = &contents;
    assert_eq!((errors, slices.len(), flows.len()), (&vec![], trace.slices().len(), trace.flow_count()));
    assert_same(&contents, &contents_of(&protobuf));
    outcome
}

#[track_caller]
fn assert_same(left: &[Rows], right: &[Rows]) {
    for (left, right) in left.iter().zip(right) {
        assert_eq!(left.iter().zip(right).find(|(left, right)| left != right), None);
        assert_eq!(left.len(), right.len());
    }
}

/// Error counters, slices, flows, arguments and counters, as Perfetto has them.
fn contents_of(trace: &Path) -> [Rows; 5] {
    const PLACED: &str = "with placed as (select slice.*, tid, pid, thread.name as thread, process.name as process \
        from slice join thread_track on track_id = thread_track.id join thread using (utid) join process using (upid))";
    let [slices, flows, arguments] = [
        "select tid, ts, dur, category, name, pid, thread, process from placed order by 1, 2, 3, 4, 5",
        "select a.tid, a.ts, b.tid, b.ts from flow join placed a on a.id = slice_out \
            join placed b on b.id = slice_in order by 1, 2, 3, 4",
        // The first part of a key is `args` or `debug`.
        "select tid, ts, substr(key, instr(key, '.')), coalesce(string_value, 1.0 * int_value, real_value) \
            from placed join args using (arg_set_id) order by 1, 2, 3, 4",
    ]
    .map(|query| format!("{PLACED} {query}"));
    let counters = "select pid, t.name, ts, value from counter join process_counter_track t on track_id = t.id \
        join process using (upid) order by 1, 2, 3, 4";
    let errors = "select name, value from stats where value > 0 and severity != 'info'";
    perfetto::queries(trace, [errors, &slices, &flows, &arguments, counters])
}

/// A run of `zetrace export` under limits that are set by the shell.
fn exporting_within(limits: &str, recordings: &Path, output: &str, flags: &[&str]) -> Run {
    let script = format!(r#"{limits} && exec "$@""#);
    let shell = Run::new("sh").args(["-c", &script, "sh"]).arg(product::zetrace_path());
    shell.arg("export").arg(recordings).args(["-o", output]).args(flags)
}
