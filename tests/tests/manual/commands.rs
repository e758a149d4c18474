//! Runs the manual's commands, each block in its own copy of a folder that has what the manual speaks of.

use std::path::{Path, PathBuf};
use std::{env, fs};

use zetrace_tests::{Compile, Loader, Outcome, Run, cache, product};

use crate::excused::runnable;
use crate::pages::Page;

/// A block in any other language may be commands that nothing runs.
const LANGUAGES: [&str; 6] = ["sh", "text", "toml", "sql", "rust", "python"];
/// These pages also give commands in their tables.
const WITH_INLINE_COMMANDS: [&str; 2] = ["README.md", "docs/unitrace.md"];
/// With these a command succeeds, but has not done what the manual says.
const COMPLAINTS: [&str; 4] =
    ["nothing was traced", "nothing was included", "matches nothing", "cannot be preloaded"];

const PREPARATION: &str = r#"
cp "$0" app
zetrace run -o traces --modules on -- ./app
for name in app.node1.4242 app good new; do cp traces/*.zetrace $name.zetrace; done
for name in good good2 good3 new a b; do cp -r traces $name; done
printf %s "$1" >rules.toml
printf '*gemm*\n*rng*\n' >globs.txt
"#;

/// Each `sh` block and inline command, with its page.
pub fn scripts() -> Vec<(PathBuf, String)> {
    let mut scripts = Vec::new();
    for page in Page::all() {
        let has_inline = WITH_INLINE_COMMANDS.iter().any(|path| page.path == Path::new(path));
        let inline = page.spans().filter(|span| has_inline && span.starts_with("zetrace "));
        scripts
            .extend(page.blocks_in("sh").chain(inline).map(|script| (page.path.clone(), script.to_owned())));
    }
    scripts
}

fn shell(script: &str) -> Run {
    let folders = [product::zetrace_path().parent().unwrap().to_owned(), cache::file("mpich")];
    let path = env::join_paths(folders.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap())));
    Run::on_software_driver("bash", Loader::NEWEST)
        .env("PATH", path.unwrap())
        .args(["-euo", "pipefail", "-c", script])
}

fn prepare() -> Outcome {
    let app = Compile::new("manual/app.c").link(Loader::NEWEST).program();
    let rules = Page::read("docs/diff.md").blocks_in("toml").collect::<String>();
    shell(PREPARATION).arg(&app).arg(rules).succeed()
}

/// What went wrong, if anything.
fn failure(script: &str, prepared: &Path) -> Option<String> {
    let reader = fs::read_to_string(cache::test_file("programs/manual/reader.sh")).unwrap();
    let outcome = shell(&format!("{reader}\n{script}")).env("PREPARED", prepared).finish();
    let complains = COMPLAINTS.iter().any(|complaint| outcome.stderr.contains(complaint));
    (!outcome.status.success() || complains)
        .then(|| format!("{script}\n{}\n{}", outcome.status, outcome.stderr))
}

#[test]
fn each_command_of_the_manual_runs() {
    let prepared = prepare();
    let failures = scripts().into_iter().filter_map(|(page, script)| {
        Some(format!("--- {}\n{}", page.display(), failure(&runnable(&script), prepared.folder())?))
    });
    let failures: String = failures.collect();
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn a_command_that_does_not_work_is_a_failure_wherever_it_stands() {
    let prepared = prepare();
    for script in [
        "zetrace summary traces --no-such-flag\ntrue",
        "zetrace view no-such-folder\ntrue",
        "zetrace diff a no-such-folder\ntrue",
        "zetrace run --include no_such_kernel -- ./app",
        "mpiexec -n 2 zetrace run --no-such-flag -- ./app\ntrue",
    ] {
        assert!(failure(script, prepared.folder()).is_some(), "{script}");
    }
}

#[test]
fn each_block_says_its_language() {
    for page in Page::all() {
        for (language, text) in &page.blocks {
            assert!(LANGUAGES.contains(&&**language), "{}: {language:?}\n{text}", page.path.display());
        }
    }
}
