//! The manual's commands that `commands` does not run, and why.

use std::fs;

use zetrace_tests::cache;

use crate::commands::scripts;
use Excuse::{Because, TestedBy};

enum Excuse {
    /// A file below `tests/tests`, and a test in it.
    TestedBy(&'static str, &'static str),
    Because(&'static str),
}

/// By the start of a line. One that starts with `#!` stands for its whole block.
const EXCUSED: &[(&str, Excuse)] = &[
    (
        "#!/bin/sh",
        TestedBy("diff/reports.rs", "the_manuals_ci_recipe_passes_an_equal_run_and_fails_a_changed_one"),
    ),
    (
        "cargo install ",
        TestedBy("install/forms.rs", "cargo_install_from_git_gives_a_tool_that_needs_no_checkout"),
    ),
    ("scripts/package", TestedBy("install/forms.rs", "the_wheel_installs_and_traces")),
    (
        "sudo zetrace env ",
        TestedBy("install/lasting.rs", "each_new_shell_of_the_system_traces_and_is_silent"),
    ),
    (
        "zetrace run -- $cache/rig/run ",
        TestedBy("real_clients.rs", "dpnp_is_traced_unchanged_on_the_second_adapter"),
    ),
    ("$cache/rig/compile-kernels ", TestedBy("../src/compile.rs", "opencl_c_compiles_to_spirv")),
    ("zetrace ctl PID ", Because("PID is a placeholder; the block of long-jobs.md runs these")),
    ("srun ", Because("it needs a Slurm cluster")),
    ("scripts/test", Because("it runs this suite")),
    ("scripts/lint", Because("CI runs it")),
    ("scripts/demo", Because("CI runs it")),
    ("scripts/bench", Because("it takes minutes, and a quiet machine")),
    ("scripts/fuzz", Because("it takes minutes")),
    (
        "cargo run -p zetrace-generator ",
        Because("it needs the specification's sources, and rewrites the model"),
    ),
    ("cargo build ", Because("it builds in the checkout, as the harness does for every test")),
    (
        "ZE_ENABLE_ALT_DRIVERS=$PWD/target/",
        Because("it runs that build; `zetrace demo` starts the same program"),
    ),
    ("$cache/perfetto/bin/python ", Because("`perfetto::queries` of the harness runs it in most suites")),
    ("tests/perfetto/screenshot ", Because("it needs Chromium")),
];

/// The commands of a block. One that is continued with `\` is one line.
fn lines(script: &str) -> Vec<String> {
    match script.starts_with("#!") {
        true => vec![script.into()],
        false => script.replace("\\\n", "").lines().map(Into::into).collect(),
    }
}

/// A block without its excused commands.
pub fn runnable(script: &str) -> String {
    let mut lines = lines(script);
    lines.retain(|line| !EXCUSED.iter().any(|(start, _)| line.starts_with(start)));
    lines.join("\n")
}

#[test]
fn each_excuse_is_needed_and_each_test_that_it_names_exists() {
    let lines = Vec::from_iter(scripts().iter().flat_map(|(_, script)| lines(script)));
    for (start, excuse) in EXCUSED {
        assert!(lines.iter().any(|line| line.starts_with(start)), "no command starts with {start:?}");
        match excuse {
            Because(reason) => println!("not run: {start}: {reason}"),
            TestedBy(file, test) => {
                let source = fs::read_to_string(cache::test_file("tests").join(file)).unwrap();
                assert!(source.contains(&format!("fn {test}(")), "{file} has no test {test}");
            }
        }
    }
}
