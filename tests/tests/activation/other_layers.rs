//! The loader's own validation and tracing layers beside ours.

use zetrace_tests::{Loader, Outcome, Run};

use crate::{CLIENT_CALLS, assert_traced_unchanged, client, client_calls};

const REFUSED: &str = "zeContextCreate 0x7800000c";

/// With this the validation layer refuses the client's context, but only if that layer is on.
fn checking(run: Run) -> Run {
    run.env("ZE_ENABLE_PARAMETER_VALIDATION", "1")
}

#[track_caller]
fn assert_refusal_is_traced(outcome: &Outcome) {
    assert!(
        outcome.stdout.contains(REFUSED) && outcome.stdout.contains("validation layer"),
        "{}",
        outcome.stdout
    );
    assert_eq!(client_calls(outcome), CLIENT_CALLS);
    assert_eq!(outcome.log().calls_to("zeContextCreate")[0]["result"], "ZE_RESULT_ERROR_INVALID_ENUMERATION");
}

#[test]
fn tracing_does_not_switch_validation_on() {
    let program = client();
    for loader in Loader::ON_HOST {
        let run = checking(Run::on_software_driver(&program, loader)).env("ZE_ENABLE_VALIDATION_LAYER", "0");
        let outcome = assert_traced_unchanged(&run);
        assert!(!outcome.stdout.contains(REFUSED) && !outcome.stdout.contains("validation layer"));
    }
}

#[test]
fn validation_lies_below_the_trace_however_it_is_asked_for() {
    let program = client();
    for loader in Loader::ON_HOST {
        let run = checking(Run::on_software_driver(&program, loader));
        assert_refusal_is_traced(
            &run.clone().activated().env("ZE_ENABLE_LAYERS", "validation:trace").succeed(),
        );
        assert_refusal_is_traced(&assert_traced_unchanged(
            &run.clone().env("ZE_ENABLE_VALIDATION_LAYER", "1"),
        ));
        assert_refusal_is_traced(&assert_traced_unchanged(&run.arg("ZE_ENABLE_VALIDATION_LAYER=1")));
    }
}

#[test]
fn validation_alone_validates_and_writes_nothing() {
    let program = client();
    for loader in Loader::ON_HOST {
        let run = checking(Run::on_software_driver(&program, loader));
        let outcome = run.activated().env("ZE_ENABLE_LAYERS", "validation").succeed();
        assert!(outcome.stdout.contains(REFUSED), "{loader:?}: {}", outcome.stdout);
        assert_eq!((outcome.stderr.as_str(), outcome.files().len()), ("", 0));
    }
}

#[test]
fn validation_still_writes_to_the_loaders_log() {
    let program = client();
    let run = checking(Run::on_software_driver(&program, Loader::NEWEST))
        .env("ZE_ENABLE_VALIDATION_LAYER", "1")
        .env("ZEL_ENABLE_LOADER_LOGGING", "1")
        .env("ZEL_LOADER_LOGGING_LEVEL", "trace")
        .env("ZEL_LOADER_LOG_DIR", ".");
    assert!(run.traced().succeed().read("ze_loader.log").contains("zeContextCreate"));
}

#[test]
fn zel_library_path_chooses_the_validation_layer() {
    let (program, empty) = (client(), tempfile::tempdir().unwrap());
    let run =
        checking(Run::on_software_driver(&program, Loader::NEWEST)).env("ZE_ENABLE_VALIDATION_LAYER", "1");
    assert_refusal_is_traced(&assert_traced_unchanged(
        &run.clone().env("ZEL_LIBRARY_PATH", Loader::NEWEST.folder()),
    ));
    let missing = assert_traced_unchanged(&run.env("ZEL_LIBRARY_PATH", empty.path()));
    assert!(missing.stderr.contains("cannot open the validation layer"), "{}", missing.stderr);
}

#[test]
fn all_three_layers_work_at_once() {
    let program = client();
    for loader in Loader::ON_HOST {
        let run = checking(Run::on_software_driver(&program, loader))
            .env("ZE_ENABLE_VALIDATION_LAYER", "1")
            .env("ZE_ENABLE_TRACING_LAYER", "1");
        let outcome = assert_traced_unchanged(&run);
        assert!(outcome.stdout.contains("component tracing layer"), "{loader:?}: {}", outcome.stdout);
        assert_refusal_is_traced(&outcome);
    }
}
