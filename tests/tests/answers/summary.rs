//! `zetrace summary`.

use std::fs;

use serde_json::{Value, json};
use zetrace_tests::{Outcome, perfetto, process, product};

use crate::{json_of, only, scenario, with, zetrace};

const FAILING_ALLOCATION: &str = "zeMemAllocDevice#2=ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,lenient";

fn summary(outcome: &Outcome, flags: &str) -> Value {
    json_of(&zetrace(&format!("summary --format json{flags}"), outcome.recording()))
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("{value} is no whole number"))
}

#[test]
fn figures_equal_sql_over_the_trace_in_perfetto() {
    let outcome = scenario("tidy").succeed();
    let summary = summary(&outcome, "");
    let times = "with ranked as (select category, name, dur, row_number() over (partition by name order by dur) as place, \
                 count(*) over (partition by name) as n from slice where category in ('api', 'kernel', 'copy')) \
                 select category, name, count(*), sum(dur), max(dur), max(iif(place = (n + 1) / 2, dur, 0)), \
                 max(iif(place = (99 * n + 99) / 100, dur, 0)) from ranked group by 1, 2";
    let device = "select sum(dur), max(ts + dur) - min(ts), count(*), sum(extract_arg(arg_set_id, 'args.bytes')) \
                  from slice where category in ('kernel', 'copy')";
    let latency = "select sum(b.ts - a.ts) from flow join slice a on a.id = slice_out join slice b on b.id = slice_in \
                   where a.name glob '*Append*' and b.category = 'kernel'";
    let [times, device, latency] = perfetto::queries(outcome.trace().path, [times, device, latency]);

    let tables = [("api", "calls"), ("kernel", "kernels"), ("copy", "copies")];
    assert_eq!(
        times.len(),
        tables.iter().map(|(_, key)| summary[key].as_array().unwrap().len()).sum::<usize>()
    );
    for row in &times {
        let (_, table) = tables.iter().find(|(category, _)| row[0] == *category).unwrap();
        // Perfetto leaves this escape as it is.
        let entry = only(&summary[table], "name", &row[1].as_str().unwrap().replace(r"\u001b", "\x1b"));
        assert_eq!(["count", "total_ns", "max_ns"].map(|key| entry[key].clone()), row[2..5], "{entry}");
        for (key, exact) in [("p50_ns", number(&row[5])), ("p99_ns", number(&row[6]))] {
            assert!(number(&entry[key]).abs_diff(exact) <= exact / 1000, "{key} is {exact}: {entry}");
        }
    }
    let ours = &summary["devices"][0];
    let ours =
        [&ours["busy_ns"], &ours["span_ns"], &summary["commands"]["timed"], &summary["copies"][0]["bytes"]];
    assert_eq!(ours.map(Value::clone), device[0][..]);
    assert_eq!(only(&summary["latency"], "name", "kernel")["total_ns"], latency[0][0]);
    assert_eq!(
        only(&summary["modules"], "name", "built")["total_ns"],
        only(&summary["calls"], "name", "zeModuleCreate")["total_ns"]
    );
    assert_eq!(only(&summary["memory"], "name", "device")["peak_bytes"], 2 << 20);

    let mut gaps = summary["idle_gaps"].as_array().unwrap().iter();
    let gap = gaps.find(|gap| !with(&gap["host"], "name", "zeEventHostSynchronize").is_empty()).unwrap();
    let wait = only(&summary["calls"], "name", "zeEventHostSynchronize");
    assert_eq!(only(&gap["host"], "name", "zeEventHostSynchronize")["total_ns"], wait["total_ns"]);
    assert_eq!(gap["next"], "shaped");
}

#[test]
fn grids_of_equal_volume_are_separate_shapes() {
    let summary = summary(&scenario("tidy").env("GROUPS", "4").succeed(), " --by shape");
    let shapes = with(&summary["kernels"], "name", "shaped");
    let mut shapes =
        Vec::from_iter(shapes.iter().map(|row| format!("{} {}", row["group_count"], row["count"])));
    shapes.sort();
    assert_eq!(shapes, ["[4,1,1] 11", "[4,1,2] 10", "[4,2,1] 10"]);
}

#[test]
fn a_failed_allocation_changes_no_total() {
    let summary =
        summary(&scenario("one_leak").env("ZE_SOFTWARE_DRIVER_FAULTS", FAILING_ALLOCATION).succeed(), "");
    assert_eq!(only(&summary["calls"], "name", "zeMemAllocDevice")["count"], 2);
    assert_eq!(only(&summary["memory"], "name", "device")["peak_bytes"], 4096);
    assert_eq!(summary["processes"][0]["peak_bytes"], 4096);
}

#[test]
fn untimed_commands_are_counted_with_their_reason() {
    let run = scenario("tidy").env("GROUPS", "4").env("ZE_SOFTWARE_DRIVER_FAULTS", "zero-timestamps#2");
    let summary = summary(&run.succeed(), "");
    let commands = &summary["commands"];
    assert_eq!([&commands["executed"], &commands["timed"], &commands["untimed"]], [51, 50, 1]);
    assert_eq!(Vec::from_iter(commands["reasons"].as_object().unwrap().values()), [1]);
    assert_eq!(only(&summary["kernels"], "name", "shaped")["untimed"], 1);
}

#[test]
fn a_thousand_recordings_need_few_files_and_little_memory_and_the_slow_rank_is_named() {
    const RECORDINGS: u64 = 1024;
    let rank = |rank, groups| scenario("tidy").env("PMI_RANK", rank).env("GROUPS", groups).succeed();
    let (usual, slow) = (rank("0", "4"), rank("7", "500000"));
    for index in 2..RECORDINGS {
        fs::copy(usual.recording(), slow.folder().join(format!("{index}.zetrace"))).unwrap();
    }
    let limited = r#"ulimit -n 256 && ulimit -v 1000000 && exec "$0" summary --format json "$@""#;
    let mut command = product::clean_command("sh");
    command.args(["-c", limited]).arg(product::zetrace_path()).args([usual.folder(), slow.folder()]);
    let summary = json_of(&process::output(&mut command));

    assert_eq!(summary["commands"]["timed"], 51 * RECORDINGS);
    for spread in
        [only(&summary["spread"], "name", "kernels_ns"), only(&summary["imbalance"], "name", "shaped")]
    {
        assert_eq!(spread["outliers"], json!([{"process": "rank 7", "value": spread["max"]}]));
    }
}

#[test]
fn an_unreadable_recording_is_named_and_the_others_are_summarised() {
    let outcome = scenario("tidy").env("GROUPS", "4").succeed();
    fs::write(outcome.folder().join("bad.zetrace"), "no").unwrap();
    let output = zetrace("summary --format json", outcome.folder());
    assert_eq!((output.status.code(), &json_of(&output)["commands"]["timed"]), (Some(2), &json!(51)));
    assert!(output.stderr.contains("bad.zetrace: not a zetrace recording"), "{output:?}");
}

#[test]
fn a_hostile_name_stays_text_in_every_form() {
    let outcome = scenario("tidy").env("GROUPS", "4").succeed();
    let (recording, page) = (outcome.recording(), outcome.folder().join("page.html"));
    let text = zetrace(&format!("summary --html {}", page.display()), &recording).stdout;
    assert!(text.contains(r"=sum(<b>)\u{1b}[31m") && !text.contains('\x1b'), "{text}");
    assert!(zetrace("summary --format csv", &recording).stdout.contains("\nkernels,'=sum("));
    let page = outcome.read(page);
    assert!(page.contains("=sum(&lt;b&gt;)") && page.contains("<svg"));
    assert!(["<b>", "<script", "src=", "href="].iter().all(|part| !page.contains(part)));

    let before = fs::read(&recording).unwrap();
    assert_eq!(
        zetrace(&format!("summary --html {}", recording.display()), &recording).status.code(),
        Some(2)
    );
    assert_eq!(fs::read(&recording).unwrap(), before);
}

#[test]
fn text_fits_the_width_follows_no_color_and_is_quiet_on_a_closed_pipe() {
    let outcome = scenario("tidy").env("GROUPS", "4").succeed();
    let command = |variables: &[(&str, &str)]| {
        let mut command = product::zetrace();
        command.arg("summary").arg(outcome.recording()).envs(variables.iter().copied());
        command
    };
    let narrow = process::stdout(&mut command(&[("COLUMNS", "60")]));
    assert!(narrow.contains("shaped") && narrow.lines().all(|line| line.chars().count() <= 60), "{narrow}");
    assert!(process::stdout(&mut command(&[("CLICOLOR_FORCE", "1")])).contains('\x1b'));
    assert!(!process::stdout(&mut command(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")])).contains('\x1b'));

    let (_, closed) = std::io::pipe().unwrap();
    assert_eq!(String::from_utf8_lossy(&command(&[]).stdout(closed).output().unwrap().stderr), "");
}

#[test]
fn run_ends_with_the_top_lines_on_stderr_of_the_first_rank() {
    let run = scenario("tidy").env("GROUPS", "4");
    let outcome = run.clone().through_zetrace_run(&[]).succeed();
    assert!(
        outcome.stderr.contains("51 commands executed") && outcome.stderr.contains("kernels: shaped"),
        "{outcome:?}"
    );
    assert_eq!((outcome.stdout.as_str(), outcome.stderr.lines().count()), ("", 4));
    for quiet in [
        run.clone().through_zetrace_run(&["--no-summary"]),
        run.env("PMI_RANK", "1").through_zetrace_run(&[]),
    ] {
        assert!(!quiet.succeed().stderr.contains("kernels:"));
    }
}

#[test]
fn run_says_when_its_filter_included_nothing() {
    let stderr = |glob| {
        scenario("tidy").env("GROUPS", "4").through_zetrace_run(&["--include", glob]).succeed().stderr.clone()
    };
    assert!(stderr("shape").contains("nothing was included"));
    assert!(!stderr("*shape*").contains("nothing was included"));
}
