//! Folders, and recordings that are not whole.

use std::fs;

use tempfile::TempDir;
use zetrace_tests::Run;

use crate::runs::*;

fn job(ranks: impl IntoIterator<Item = (u32, Run)>) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (rank, run) in ranks {
        run.env("ZETRACE_OUTPUT", folder.path()).env("PMI_RANK", rank.to_string()).succeed();
    }
    folder
}

#[test]
fn folders_are_paired_by_rank() {
    let baseline = job([(0, plant(0)), (1, planted("shape", 5))]);
    diff(SAME, baseline.path(), job([(1, planted("shape", 5)), (0, plant(2))]).path(), &[]);

    let changed = report(DIFFERENT, baseline.path(), job([(0, plant(1)), (1, plant(1))]).path(), &[]);
    assert_eq!(changed["processes"][0]["verdict"], "same");
    assert_eq!(changed["processes"][1]["rank"], 1);
    assert_eq!(changed["processes"][1]["changes"][0]["new"], "64");

    let lacking = diff(DIFFERENT, baseline.path(), job([(0, plant(1))]).path(), &[]).stdout;
    assert!(lacking.contains("rank 1") && lacking.contains("the new run has no such process"), "{lacking}");
}

#[test]
fn a_recording_that_was_cut_short_is_named_and_never_the_same() {
    let (whole, crashed) = (plant(0).succeed(), planted("crash", 100).succeed());
    assert!(
        diff(DIFFERENT, whole.folder(), crashed.folder(), &[]).stdout.contains("the new run is incomplete")
    );
    assert_eq!(report(TROUBLE, crashed.folder(), crashed.folder(), &[])["verdict"], "incomplete");
    assert_eq!(report(TROUBLE, canonical(&crashed, &[]), crashed.folder(), &[])["verdict"], "incomplete");
    let as_noise = diff(TROUBLE, whole.folder(), whole.folder(), &noise_flags(&[crashed]));
    assert!(as_noise.stderr.contains("cannot serve as --noise"));
}

#[test]
fn runs_that_were_filtered_differently_are_named_and_never_the_same() {
    let [filtered, alike] =
        [0, 1].map(|jitter| plant(jitter).env("ZETRACE_EXCLUDE", "zeDeviceGet").succeed());
    let text = diff(TROUBLE, canonical(&filtered, &[]), plant(0).succeed().folder(), &[]).stdout;
    assert!(text.contains("filtered differently") && text.contains("zeDeviceGet"), "{text}");
    diff(SAME, filtered.folder(), alike.folder(), &[]);
}

#[test]
fn a_file_of_another_kind_is_trouble() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("notes.txt");
    assert!(diff(TROUBLE, &path, &path, &[]).stderr.contains("notes.txt: No such file"));
    fs::write(&path, "notes").unwrap();
    assert!(diff(TROUBLE, &path, &path, &[]).stderr.contains("neither a zetrace recording nor"));
}
