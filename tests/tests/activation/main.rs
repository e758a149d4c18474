//! Activation: each way that a program reaches a loader gets traced, and nothing else changes.

mod children;
mod other_layers;
mod run;
mod shells;
mod tables;
mod ways_in;

use zetrace_tests::{Compile, Compiled, Loader, Outcome, Run, cache};

/// What `direct.c` calls with one driver, after `zeInit` and `zeDriverGet`.
const CLIENT_CALLS: [&str; 2] = ["zeDeviceGet", "zeContextCreate"];

/// Compiles files of `programs/activation` together.
fn compile(sources: &[&str]) -> Compile {
    let path = |name| cache::test_file("programs/activation").join(name);
    sources[1..].iter().fold(Compile::new(path(sources[0])), |compile, name| compile.arg(path(name)))
}

/// `direct.c`, reached through `entry`. It runs with every loader.
fn linked(entry: &str) -> Compile {
    compile(&[entry, "direct.c"]).link(Loader::V1_8)
}

fn client() -> Compiled {
    linked("in_main.c").program()
}

/// The calls that the client makes itself. Which init calls reach a layer depends on the loader.
fn client_calls(outcome: &Outcome) -> Vec<String> {
    let log = outcome.log();
    assert!(!log.calls_to("zeInit").is_empty(), "{:?}", log.functions());
    log.functions().into_iter().filter(|name| CLIENT_CALLS.contains(name)).map(String::from).collect()
}

/// Runs the client with and without tracing: it must print the same, and each of its calls is there once.
#[track_caller]
fn assert_traced_unchanged(run: &Run) -> Outcome {
    let (plain, traced) = (run.succeed(), run.clone().traced().succeed());
    assert_eq!(traced.stdout, plain.stdout, "{run:?}");
    assert_eq!(client_calls(&traced), CLIENT_CALLS, "{run:?}");
    traced
}

/// A run of a shell script, in which `$0` is `program`.
fn script(text: &str, program: &Compiled) -> Run {
    Run::on_software_driver("sh", Loader::NEWEST).args(["-c", text]).arg(program)
}
