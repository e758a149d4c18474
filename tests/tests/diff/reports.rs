//! The forms of the report, `--timing`, and the manual's CI recipe.

use std::fs;
use std::os::unix::fs::symlink;

use tempfile::TempDir;
use zetrace_tests::{Loader, Run, cache, product};

use crate::runs::*;

const SCREEN_LINES: usize = 24;
const HOSTILE: &str = "</td><script>x()</script>``|\x1b[2J\n";

#[test]
fn one_change_fits_one_screen_after_the_verdict_and_the_totals() {
    let (old, new) = (plant(0).succeed(), planted("copy", 138).succeed());
    let text = diff(DIFFERENT, old.folder(), new.folder(), &[]).stdout;
    assert!(text.starts_with("different: 1 change\n") && text.lines().count() <= SCREEN_LINES, "{text}");
    let parts = [
        "launches      415",
        "(+16 B)",
        "peak memory",
        "waits",
        "copy 137",
        "+ host to device",
        "Changes: copy",
    ];
    let positions = parts.map(|part| text.find(part).unwrap_or_else(|| panic!("no {part:?} in {text}")));
    assert!(positions.is_sorted(), "{text}");
    assert!(!text.contains('\x1b'));
    assert!(
        diff(DIFFERENT, old.folder(), new.folder(), &["--color", "always"]).stdout.contains("\x1b[32m+ host")
    );
}

#[test]
fn the_report_replaces_no_recording_and_no_baseline() {
    let (old, new, other) = (plant(0).succeed(), plant(1).succeed(), plant(2).succeed());
    let text = canonical(&old, &[]);
    for file in [&text, &new.recording(), &other.recording()] {
        let before = fs::read(file).unwrap();
        let refusal = diff(TROUBLE, &text, new.folder(), &["-o", file.to_str().unwrap()]);
        assert!(refusal.stderr.contains("would replace") && fs::read(file).unwrap() == before, "{refusal:?}");
    }
}

#[test]
fn a_hostile_kernel_name_stays_text_in_each_form() {
    let [old, new] = [plant(0), planted("shape", 3)].map(|run| run.env("KERNEL", HOSTILE).succeed());
    let form = |format| {
        diff(DIFFERENT, old.folder(), new.folder(), &["--timing", "--color=always", "--format", format])
            .stdout
    };
    assert!(form("text").contains(r"``|\u{1b}[2J\n, launch 3: group_size 64 -> 32"));
    let markdown = form("markdown");
    assert!(
        markdown.contains("- ``` </td><script>x()</script>``|") && markdown.contains(r"``\|"),
        "{markdown}"
    );
    let html = form("html");
    assert!(!html.contains("<script") && html.contains("&lt;script&gt;") && html.contains("<svg"), "{html}");
    assert!(html.contains("<mark>group_size=32</mark>"));
    assert_eq!(
        report(DIFFERENT, old.folder(), new.folder(), &[])["processes"][0]["changes"][0]["name"],
        HOSTILE
    );
}

#[test]
fn a_slower_kernel_has_a_verdict_of_its_own() {
    // The driver simulates the kernels' times. Those of the calls are real, so the rules leave them out.
    let [fast, slow] = ["2000", "4000"].map(|nanos| plant(0).env("KERNEL_NS", nanos).succeed());
    let flags = ["--timing", "--ignore", "function=ze*"];
    let slower = report(DIFFERENT, fast.folder(), slow.folder(), &flags);
    assert_eq!([&slower["verdict"], &slower["timing_verdict"]], ["same", "slower"]);
    assert_eq!(slower["processes"][0]["timing"][0]["name"], "axpy");
    assert_eq!(report(SAME, slow.folder(), fast.folder(), &flags)["timing_verdict"], "faster");
    let lenient = [&flags[..], &["--threshold", "150%"]].concat();
    assert_eq!(report(SAME, fast.folder(), slow.folder(), &lenient)["timing_verdict"], "same");
}

#[test]
fn the_manuals_ci_recipe_passes_an_equal_run_and_fails_a_changed_one() {
    let manual = fs::read_to_string(cache::repository().join("docs/diff.md")).unwrap();
    let recipe = manual.split("```sh\n").find(|block| block.starts_with("#!/bin/sh")).unwrap();
    let checkout = TempDir::new().unwrap();
    fs::write(checkout.path().join("recipe"), recipe.split("```").next().unwrap()).unwrap();
    symlink(product::zetrace_path(), checkout.path().join("zetrace")).unwrap();
    let ci = |update: &str, jitter: &str, arguments: &[&str]| {
        let shell = Run::on_software_driver("sh", Loader::NEWEST).env("NOISY", "1").env("UPDATE", update);
        // Each run of the program takes its process id as its jitter, unless it is given one.
        let app = r#"JITTER=${JITTER:-$(($$ % 997 + 1))} exec "$0" "$@""#;
        let run = shell.args(["-c", r#"cd "$0" && PATH=$0:$PATH sh recipe "$@""#]).arg(checkout.path());
        run.env("JITTER", jitter).args(["sh", "-c", app]).arg(program()).args(arguments).finish()
    };
    ci("1", "", &[]).assert_success();
    // An update that fails leaves the baseline.
    let failing = Run::new("sh").args(["-c", r#"cd "$0" && UPDATE=1 PATH=$0:$PATH sh recipe true"#]);
    assert_eq!(failing.arg(checkout.path()).finish().status.code(), Some(TROUBLE));
    ci("", "1001", &[]).assert_success();
    assert_eq!(ci("", "1002", &["shape", "138"]).status.code(), Some(DIFFERENT));
    let comment = fs::read_to_string(checkout.path().join("zetrace-diff.md")).unwrap();
    assert!(comment.contains("axpy, launch 138: group_size 64 -> 32"), "{comment}");
}
