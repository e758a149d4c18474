//! Tables of other sizes and orders than we know, and functions that we do not know.

use std::collections::BTreeSet;

use ddi_tables::TABLES;
use zetrace_recording::Note;
use zetrace_recording::read::Recording;
use zetrace_tests::{Loader, Outcome, Run};

use crate::{client, compile};

fn untraced(outcome: &Outcome) -> BTreeSet<String> {
    let recording = Recording::open(&outcome.recording()).unwrap();
    assert!(recording.notes().iter().any(|note| matches!(note, Note::Loader { .. })));
    let name = |note: &Note| match note {
        Note::Untraced { function, .. } => Some(function.clone()),
        _ => None,
    };
    recording.notes().iter().filter_map(name).collect()
}

#[test]
fn exactly_the_slots_that_the_loader_fills_are_taken() {
    let program = compile(&["in_main.c", "static_loader.c"]).program();
    let getters: Vec<_> = TABLES.iter().map(|table| table.getter.to_str().unwrap()).collect();
    for loader in Loader::ON_HOST {
        // When it intercepts, the loader fills each slot that it has, and leaves the guards beyond them.
        let run = Run::on_software_driver(&program, loader).env("ZE_ENABLE_LOADER_INTERCEPT", "1");
        let run = run.env("TABLES", getters.join(" "));
        let (plain, traced) = (run.succeed(), run.traced().succeed());
        let slots = |outcome: &Outcome| {
            outcome.stdout.lines().flat_map(|line| line.split(' ').next()).collect::<String>()
        };
        assert_eq!(slots(&traced).replace('T', "x"), slots(&plain), "{loader:?}");
        assert!(
            slots(&traced).matches('x').count() <= untraced(&traced).len(),
            "{loader:?}\n{}",
            traced.stdout
        );
        assert!(slots(&traced).matches('T').count() > 200, "{loader:?}\n{}", traced.stdout);
    }
}

#[test]
fn a_caller_of_an_older_version_gets_no_slot_beyond_it() {
    let program = compile(&["in_main.c", "static_loader.c"]).program();
    let run = Run::on_software_driver(&program, Loader::NEWEST).env("OLDEST_API", "1");
    let outcome = run.env("TABLES", "zeGetGlobalProcAddrTable").traced().succeed();
    assert!(outcome.stdout.starts_with("T..."), "{}", outcome.stdout);
}

#[test]
fn no_function_of_a_loader_that_we_know_is_untraced() {
    let program = client();
    for loader in [Loader::V1_8, Loader::V1_9, Loader::V1_21, Loader::V1_29] {
        let outcome = Run::on_software_driver(&program, loader).traced().succeed();
        assert_eq!(untraced(&outcome), BTreeSet::new(), "{loader:?}");
    }
}

fn with_mock_loader(minor: u32, patch: u32) -> Outcome {
    let version = [format!("-DMINOR={minor}"), format!("-DPATCH={patch}")];
    let built = compile(&["mock_loader.c"]).arg(&version[0]).arg(&version[1]).library();
    let library = built.with_file_name("libze_loader.so.1");
    std::fs::rename(&built, &library).unwrap();
    let opener = compile(&["opener.c"]).program();
    Run::new(&opener).arg(library).args(["local", "1"]).traced().succeed()
}

#[test]
fn unknown_slots_and_tables_pass_through_and_are_named() {
    let outcome = with_mock_loader(99, 0);
    let expected = "T........... zeGetGlobalProcAddrTable\n\
                    T0.......... zeGetFenceProcAddrTable\n\
                    T........... zeGetCommandListExpProcAddrTable\n\
                    ............ zeGetFutureProcAddrTable\n";
    assert_eq!(outcome.stdout, expected);
    assert_eq!(outcome.log().functions(), ["zeInit"]);
    assert_eq!(Vec::from_iter(untraced(&outcome)), ["zeFenceFutureExt", "zeFutureCreate"]);
}

#[test]
fn the_reordered_tables_of_early_1_18_pass_through_and_are_named() {
    for (patch, reordered) in [(0, true), (3, true), (4, false)] {
        let outcome = with_mock_loader(18, patch);
        assert_eq!(outcome.stdout.contains("............ zeGetCommandListExp"), reordered);
        assert_eq!(untraced(&outcome).contains("zeCommandListCreateCloneExp"), reordered);
        assert_eq!(outcome.log().functions(), ["zeInit"]);
    }
}

#[test]
fn a_loader_that_is_too_old_runs_untraced_and_says_so() {
    let outcome = with_mock_loader(5, 4);
    assert!(outcome.stderr.contains("older than 1.6") && outcome.files().is_empty(), "{}", outcome.stderr);
    assert!(outcome.stdout.lines().all(|line| !line.starts_with('T')));
}
