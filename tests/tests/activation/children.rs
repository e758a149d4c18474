//! Child processes: each follows its own environment.

use zetrace_tests::Log;

use crate::{assert_traced_unchanged, client, script};

#[test]
fn each_child_that_uses_level_zero_writes_its_own_pair_of_files() {
    let program = client();
    let outcome = script("\"$0\" & sh -c '\"$0\"' \"$0\"; wait; ls", &program).traced().succeed();
    assert_eq!((outcome.recordings().len(), outcome.traces().len(), outcome.files().len()), (2, 2, 4));
    for recording in outcome.recordings() {
        assert_eq!(Log::of(recording).calls_to("zeDeviceGet").len(), 1);
    }
}

#[test]
fn a_child_that_drops_the_list_or_the_preload_runs_as_if_never_activated() {
    let program = client();
    for child in ["env -u ZE_ENABLE_LAYERS \"$0\"", "ZE_ENABLE_LAYERS= \"$0\"", "env -u LD_PRELOAD \"$0\""] {
        let run = script(child, &program);
        let outcome = run.clone().traced().succeed();
        assert_eq!((&outcome.stdout, outcome.files().len()), (&run.succeed().stdout, 0), "{child}");
    }
}

#[test]
fn a_child_may_change_the_list() {
    let program = client();
    let outcome = script("ZE_ENABLE_LAYERS=validation \"$0\"", &program).traced().succeed();
    assert!(outcome.stdout.contains("validation layer") && outcome.files().is_empty());

    let parent_validates =
        script("ZE_ENABLE_LAYERS=trace \"$0\"", &program).env("ZE_ENABLE_LAYERS", "validation");
    let outcome = parent_validates.activated().succeed();
    assert!(!outcome.stdout.contains("validation layer") && outcome.recordings().len() == 1);
}

#[test]
fn a_traced_script_may_switch_validation_on_for_its_child() {
    let program = client();
    let outcome = assert_traced_unchanged(&script("ZE_ENABLE_VALIDATION_LAYER=1 \"$0\"", &program));
    assert!(outcome.stdout.contains("validation layer"));
}
