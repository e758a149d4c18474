//! `zetrace run` and `zetrace demo`: flags, the program's end, and why nothing was traced.

use std::os::unix::process::ExitStatusExt;
use std::time::{Duration, Instant};

use zetrace_tests::{Loader, Outcome, Run, Running, process, product};

use crate::{CLIENT_CALLS, client, client_calls, compile, linked, script};

fn run(program: impl AsRef<std::ffi::OsStr>, flags: &[&str]) -> Run {
    Run::on_software_driver(program, Loader::NEWEST).through_zetrace_run(flags)
}

#[test]
fn run_needs_no_activation_and_leaves_stdout_alone() {
    let program = client();
    let outcome = run(&program, &["--no-summary"]).succeed();
    assert_eq!(outcome.stdout, Run::on_software_driver(&program, Loader::NEWEST).succeed().stdout);
    assert_eq!(client_calls(&outcome), CLIENT_CALLS);
    assert_eq!((outcome.traces().len(), outcome.stderr.lines().count()), (1, 1), "{}", outcome.stderr);
}

#[test]
fn run_adds_to_the_users_lists() {
    let outcome = run("printenv", &[])
        .args(["ZE_ENABLE_LAYERS", "ASAN_OPTIONS", "LD_PRELOAD"])
        .env("ZE_ENABLE_LAYERS", "validation")
        .env("ASAN_OPTIONS", "detect_leaks=0")
        .env("LD_PRELOAD", "libm.so.6")
        .succeed();
    assert!(outcome.stdout.starts_with("trace,validation\nverify_asan_link_order=0:detect_leaks=0\n/"));
    assert!(outcome.stdout.ends_with("/libzetrace_preload.so:libm.so.6\n"), "{}", outcome.stdout);
}

#[test]
fn flags_win_over_variables_and_a_folder_is_relative_to_run() {
    let program = client();
    let run = script("mkdir elsewhere && cd elsewhere && \"$0\"", &program).env("ZETRACE_EXPORT", "json");
    let outcome = run.through_zetrace_run(&["-o", "my traces", "--export", "None"]).succeed();
    assert_eq!(outcome.files(), [outcome.recording()]);
    assert!(
        outcome.recording().parent().unwrap().canonicalize().unwrap()
            == outcome.folder().canonicalize().unwrap().join("my traces")
    );
}

#[test]
fn trouble_is_status_2_and_names_its_cause() {
    for (run, cause) in [(run("true", &["--export", "xml"]), "pftrace"), (run("./absent", &[]), "./absent")] {
        let outcome = run.finish();
        assert_eq!((outcome.status.code(), outcome.stdout.as_str()), (Some(2), ""));
        assert!(outcome.stderr.contains(cause), "{}", outcome.stderr);
    }
}

#[test]
fn run_ends_as_its_program_ended() {
    assert_eq!(run("sh", &[]).args(["-c", "exit 77"]).finish().status.code(), Some(77));
    let program = linked("ends.c").program();
    for signal in [libc::SIGKILL, libc::SIGSEGV, libc::SIGTERM, libc::SIGPIPE, libc::SIGRTMIN() + 1] {
        let outcome = run(&program, &[]).arg(signal.to_string()).finish();
        assert_eq!(outcome.status.signal(), Some(signal), "{}", outcome.stderr);
        assert_rescued(&outcome);
    }
}

#[track_caller]
fn assert_rescued(outcome: &Outcome) {
    assert!(outcome.stderr.contains("ended abruptly"), "{}", outcome.stderr);
    assert_eq!(outcome.traces().len(), 1);
    assert!(outcome.read(&outcome.traces()[0]).contains("zeContextCreate"));
}

#[test]
fn the_trace_of_a_child_that_skips_its_exit_handlers_is_written_unless_export_is_off() {
    let program = linked("ends.c").program();
    let through = |text, flags| script(text, &program).through_zetrace_run(flags).succeed();
    assert_rescued(&through("\"$0\" exit; true", &[]));
    for outcome in
        [through("\"$0\" exit", &["--export=none"]), through("ZETRACE_EXPORT=none \"$0\" exit", &[])]
    {
        assert_eq!(outcome.files(), [outcome.recording()]);
    }
}

#[test]
fn a_child_that_outlives_the_program_is_left_to_write_its_own_trace() {
    let program = linked("ends.c").program();
    let text = "\"$0\" wait >/dev/null & until [ -e waiting ]; do sleep 0.01; done; echo $!";
    let outcome = script(text, &program).through_zetrace_run(&[]).succeed();
    let traces = outcome.traces();
    send(outcome.stdout.trim().parse().unwrap(), libc::SIGKILL);
    assert!(traces.is_empty() && outcome.stderr.contains("still running"), "{}", outcome.stderr);
}

fn send(pid: u32, signal: i32) {
    // SAFETY: `kill` takes no memory.
    assert_eq!(unsafe { libc::kill(pid.cast_signed(), signal) }, 0);
}

fn signalled(running: Running, signal: i32) -> Outcome {
    let start = Instant::now();
    while !running.folder().join("waiting").exists() {
        assert!(start.elapsed() < process::TIME_LIMIT, "the program never got to its wait");
        std::thread::sleep(Duration::from_millis(5));
    }
    send(running.id(), signal);
    running.finish()
}

#[test]
fn signals_reach_the_program() {
    let program = linked("ends.c").program();
    let waiting = run(&program, &[]).arg("wait");
    assert_eq!(signalled(waiting.start(), libc::SIGUSR1).status.code(), Some(42));
    let terminated = signalled(waiting.start(), libc::SIGTERM);
    assert_eq!(terminated.status.signal(), Some(libc::SIGTERM));
    assert_rescued(&terminated);
}

#[test]
fn the_program_inherits_ignored_and_blocked_signals() {
    let state = ["grep", "-E", "^Sig(Ign|Blk)", "/proc/self/status"];
    for handling in [&[][..], &["--ignore-signal=PIPE,CHLD,HUP", "--block-signal=USR2"]] {
        let under = Run::new("env").args(handling);
        let through = under.clone().arg(product::zetrace_path()).arg("run").args(state).succeed();
        assert_eq!(through.stdout, under.args(state).succeed().stdout);
    }
}

#[track_caller]
fn assert_explains(run: Run, reason: &str) {
    let outcome = run.finish();
    let last = outcome.stderr.lines().last().unwrap_or_default();
    assert!(last.starts_with("zetrace: nothing was traced: ") && last.contains(reason), "{}", outcome.stderr);
}

#[test]
fn run_says_why_nothing_was_traced() {
    let program = client();
    assert_explains(run("true", &[]), "\"true\" never loaded Level Zero");
    assert_explains(run("env", &[]).args(["-i", "true"]), "environment was cleared");
    assert_explains(run(&program, &[]).env("ZE_ENABLE_ALT_DRIVERS", "/absent.so"), "found no driver");
    assert_explains(run(&program, &["--output", "/dev/null/traces"]), "/dev/null/traces");
    let not_a_driver = run(&program, &[]).loader(Loader::V1_8).env("ZE_ENABLE_ALT_DRIVERS", "libm.so.6");
    assert_explains(not_a_driver, "no call reached it");

    let idle = compile(&["idle.c"]).arg("-Wl,--no-as-needed").link(Loader::V1_8).program();
    assert_explains(run(&idle, &[]), "never initialised");
    let fully_static = compile(&["idle.c"]).arg("-static").program();
    assert_explains(run(&fully_static, &[]), "statically linked");
    let profiled = compile(&["in_main.c", "static_loader.c"]).arg("-pg").arg("-rdynamic").program();
    assert_explains(run(&profiled, &[]), "-pg");
}

#[test]
fn the_demo_is_traced_with_only_a_loader() {
    let demo = Run::new(product::zetrace_path()).args(["demo", "--output", "out"]);
    let outcome = demo.loader(Loader::NEWEST).succeed();
    assert!(outcome.traces()[0].starts_with(outcome.folder().join("out")));
    assert!(!outcome.log().calls_to("zeCommandListAppendLaunchKernel").is_empty());
}

#[test]
fn a_demo_without_a_usable_loader_says_so_once() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("libze_loader.so.1"), "").unwrap();
    let outcome =
        Run::new(product::zetrace_path()).arg("demo").env("LD_LIBRARY_PATH", folder.path()).finish();
    assert_eq!((outcome.status.code(), outcome.stderr.lines().count()), (Some(2), 1), "{}", outcome.stderr);
    assert!(outcome.stderr.contains("libze_loader.so.1"));
}
