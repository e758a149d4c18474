//! The code that `zetrace env` prints, run by the shells that it is for.

use std::path::Path;

use zetrace_tests::{Run, cache, process, product};

/// Every punctuation mark that `LD_PRELOAD` can carry.
const AWKWARD_FOLDER: &str = r#"it's"a"`b`\c;d&e|f(g)[h]{i,j}<k>*?!#~%^@+=é"#;

/// Runs `activate` twice in a shell that has `zetrace` on its path, from an empty and from a used environment.
fn assert_activates(shell: &[&str], activate: &str) {
    let home = tempfile::tempdir().unwrap();
    let cache = home.path().canonicalize().unwrap().join(AWKWARD_FOLDER);
    let path = std::env::var_os("PATH").unwrap();
    let path = std::env::split_paths(&path).chain([cache::file("shells")]);
    let path = path.chain(product::zetrace_path().parent().map(Path::to_owned));
    let script = format!("{activate}\n{activate}\nprintenv LD_PRELOAD\nprintenv ASAN_OPTIONS\n");
    let run = Run::new(shell[0])
        .args(&shell[1..])
        .arg(script)
        .env("XDG_CACHE_HOME", &cache)
        .env("HOME", home.path());
    let run = run
        .env("PATH", std::env::join_paths(path.collect::<Vec<_>>().iter().rev()).unwrap())
        .env("LC_ALL", "C.UTF-8");

    let used = run.clone().env("LD_PRELOAD", "libm.so.6").env("ASAN_OPTIONS", "log_path='a  b*'");
    for (run, preloads, options) in [(run, "", ""), (used, ":libm.so.6", ":log_path='a  b*'")] {
        let outcome = run.succeed();
        let folder = cache.join("zetrace").read_dir().unwrap().next().unwrap().unwrap().path();
        let preload = folder.join("libzetrace_preload.so");
        let expected = format!("{}{preloads}\nverify_asan_link_order=0{options}\n", preload.display());
        assert_eq!((&outcome.stdout, outcome.stderr.as_str()), (&expected, ""), "{shell:?}");
    }
}

#[test]
fn sh_code_is_idempotent_quoted_and_keeps_what_was_set() {
    for shell in ["sh", "bash"] {
        assert_activates(&[shell, "-euc"], r#"eval "$(zetrace env)""#);
        assert_activates(&[shell, "-euc"], "eval $(zetrace env --shell Bash)");
    }
}

#[test]
fn the_other_languages_are_idempotent_quoted_and_keep_what_was_set() {
    assert_activates(&["zsh", "-euc"], r#"eval "$(zetrace env)""#);
    assert_activates(&["fish", "-c"], "zetrace env --shell fish | source");
    assert_activates(&["tcsh", "-fc"], r#"eval "`zetrace env --shell csh`""#);
    let load = r#"zetrace env --shell modulefile >zetrace; eval "$(modulecmd sh load ./zetrace)""#;
    assert_activates(&["sh", "-ec"], load);
}

#[test]
fn a_closed_pipe_is_quiet() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = product::zetrace().arg("env").stdout(writer).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert!(!process::stdout(product::zetrace().arg("env")).is_empty());
}
