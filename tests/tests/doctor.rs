//! `zetrace doctor` on sound and on broken installations, and `--self-profile`.

use std::fs;

use zetrace_tests::{Device, Loader, Outcome, Run, cache, product};

const DRIVERS: &str = "ZE_ENABLE_ALT_DRIVERS";

fn doctor(loader: Loader) -> Run {
    Run::on_software_driver(product::zetrace_path(), loader).arg("doctor")
}

fn on_rig() -> Run {
    Run::new(product::zetrace_path()).args(["doctor", "--timeout", "170", "--"]).arg(cache::rig_runner())
}

#[track_caller]
fn assert_says(run: &Run, status: i32, phrases: &[&str]) -> Outcome {
    let outcome = run.finish();
    let said = &outcome.stdout;
    assert_eq!((outcome.status.code(), outcome.stderr.as_str()), (Some(status), ""), "{said}");
    phrases.iter().for_each(|phrase| assert!(said.contains(phrase), "no {phrase:?} in\n{said}"));
    assert!(outcome.files().is_empty(), "{:?}", outcome.files());
    outcome
}

#[test]
fn each_loader_is_named_with_its_version_and_its_driver() {
    // The two oldest do not tell their patch level.
    for (loader, version) in Loader::ON_HOST.into_iter().zip(["1.8.0", "1.9.0", "1.21.2", "1.29.0", "1.33.1"])
    {
        let files = [&loader.library(), product::software_driver()].map(|file| file.canonicalize().unwrap());
        let [library, driver] = files.each_ref().map(|file| file.to_str().unwrap());
        let phrases = [library, driver, &format!("loader {version}"), "traced zeInit", "Tracing works"];
        let outcome = assert_says(&doctor(loader), 0, &phrases);
        let count = |label| outcome.stdout.lines().filter(|line| line.starts_with(label)).count();
        assert_eq!(
            ["loader", "library", "driver", "  device"].map(count),
            [1, 1, 1, 2],
            "{}",
            outcome.stdout
        );
    }
}

#[test]
fn the_functions_that_are_not_traced_are_listed() {
    assert_says(&doctor(Loader::V1_8), 0, &["all those of loader 1.8.0 are traced"]);
    // With one export renamed, a real loader has a function that no specification has.
    let (known, unknown) = (b"\0zeFenceReset\0", b"\0zeFenceLater\0");
    let mut library = fs::read(Loader::V1_8.library()).unwrap();
    let start = library.windows(known.len()).position(|name| name == known).unwrap();
    library[start..][..known.len()].copy_from_slice(unknown);
    let folder = tempfile::tempdir().unwrap();
    let newer = folder.path().join("libze_loader.so.1");
    fs::write(&newer, library).unwrap();
    let run = doctor(Loader::NEWEST).arg("--loader").arg(newer);
    assert_says(&run, 0, &["untraced on loader 1.8.0", ":\n           zeFenceLater\nTracing works"]);
}

#[test]
fn intels_driver_is_named_with_its_device() {
    for (device, name) in [(Device::Bmg, "B580"), (Device::Dg2, "A770")] {
        let run = on_rig().env("FAKEXE_DEVICE", format!("{device:?}").to_lowercase());
        assert_says(&run, 0, &["libze_intel_gpu.so", name, "traced zeInit", "Tracing works"]);
    }
}

#[test]
fn intels_driver_with_no_device_to_use_is_told_from_a_missing_one() {
    let run = on_rig().env("ZE_AFFINITY_MASK", "7");
    assert_says(&run, 1, &["libze_intel_gpu.so", "no driver started", "on the bundled software driver"]);
}

#[test]
fn with_no_loader_doctor_and_demo_name_the_package() {
    assert_says(&doctor(Loader::NEWEST).args(["--loader", "libze_absent.so"]), 1, &["no loader", "libze1"]);
    // An empty file hides a loader that this machine may have.
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("libze_loader.so.1"), "").unwrap();
    let zetrace = Run::new(product::zetrace_path()).env("LD_LIBRARY_PATH", folder.path());
    assert_says(&zetrace.clone().arg("doctor"), 1, &["file too short", "libze1", "oneapi-level-zero"]);
    assert!(zetrace.arg("demo").finish().stderr.contains("libze1"));
    assert_says(&doctor(Loader::NEWEST).args(["--loader", "libm.so.6"]), 1, &["no loader", "zeInit"]);
}

#[test]
fn with_no_driver_the_layer_is_tried_on_the_bundled_one() {
    for loader in [Loader::V1_8, Loader::NEWEST] {
        let phrases = ["\"/absent.so\" cannot be opened", "on the bundled software driver", "1 problem"];
        assert_says(&doctor(loader).env(DRIVERS, "/absent.so"), 1, &phrases);
        assert_says(&doctor(loader).env(DRIVERS, ""), 1, &["no driver was found", "unset it"]);
    }
}

#[test]
fn a_driver_that_fails_crashes_or_hangs_is_a_diagnosis() {
    let faulty = |fault| doctor(Loader::V1_8).env("ZE_SOFTWARE_DRIVER_FAULTS", fault);
    assert_says(&faulty("zeInit=crash"), 1, &["died in zeInit", "SIGSEGV", "without zetrace", "1 problem"]);
    assert_says(
        &faulty("zeDeviceGet=hang").args(["--timeout", "5"]),
        1,
        &["zeDeviceGet did not return in 5 s"],
    );
    let lost = "zeDeviceGetProperties=ZE_RESULT_ERROR_DEVICE_LOST";
    assert_says(&faulty(lost), 1, &["zeDeviceGetProperties returned ZE_RESULT_ERROR_DEVICE_LOST"]);
    // The driver's own complaint is passed on.
    assert_says(&faulty("nonsense"), 1, &["no driver started", "nonsense"]);
}

#[test]
fn a_layer_that_does_not_get_in_is_a_problem() {
    let cleared = doctor(Loader::NEWEST).args(["--", "env", "-u", "LD_PRELOAD"]);
    assert_says(&cleared, 1, &["nothing was traced", "LD_PRELOAD"]);
    let folder = tempfile::tempdir().unwrap();
    let unfit = doctor(Loader::NEWEST).env("XDG_CACHE_HOME", folder.path().join("a:b"));
    assert_says(&unfit, 1, &["a colon", "set XDG_CACHE_HOME", "  device"]);
    let outcome = doctor(Loader::NEWEST).args(["--", "false"]).finish();
    assert!(outcome.status.code() == Some(2) && outcome.stderr.contains("did not start"), "{outcome:?}");
}

#[test]
fn the_shell_and_its_settings_are_judged_and_do_not_sway_the_trial() {
    assert_says(&doctor(Loader::NEWEST), 0, &["not activated"]);
    let set = doctor(Loader::NEWEST).traced().env("ZETRACE_PAUSED", "1").env("ZETRACE_EXPORT", "none");
    assert_says(&set, 0, &["  activated\n", "traced zeInit"]);
    let mistyped = doctor(Loader::NEWEST).env("ZETRACE_OUPUT", "x").env("ZE_ENABLE_LAYERS", "trce");
    assert_says(&mistyped, 1, &["ZETRACE_OUPUT", "trce", "2 problems"]);
}

#[test]
fn the_self_profile_is_a_chrome_trace_of_the_commands_own_steps() {
    let demo = Run::new(product::zetrace_path()).arg("demo").loader(Loader::NEWEST).succeed();
    let export =
        Run::new(product::zetrace_path()).args(["export", "-o", "out.pftrace"]).arg(demo.recording());
    let outcome = export.args(["--self-profile", "profile.json"]).succeed();
    let events: Vec<serde_json::Value> = serde_json::from_str(&outcome.read("profile.json")).unwrap();
    for phase in ["B", "E"] {
        let has = |name: &&str| events.iter().any(|event| event["ph"] == phase && event["name"] == *name);
        assert!(["zetrace", "open", "write trace"].iter().all(has), "{events:?}");
    }
    let forgetful = Run::new(product::zetrace_path()).args(["summary", "--self-profile"]);
    assert_eq!(forgetful.args([demo.recording(), demo.recording()]).finish().status.code(), Some(2));
    assert!(!demo.log().calls_to("zeInit").is_empty());
}

#[test]
fn run_passes_signals_on_while_it_profiles_itself() {
    let script = "trap 'exit 7' USR1; kill -USR1 $PPID; while :; do sleep 0.01; done";
    let run = Run::new("sh").args(["-c", script]).through_zetrace_run(&["--self-profile", "profile.json"]);
    assert_eq!(run.finish().status.code(), Some(7));
}
