//! Installing the command, and unpacking what it carries.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use tempfile::tempdir;
use zetrace_tests::{Loader, Run, cache, process, product};

const CARRIED_FILES: usize = 4;
const RANKS: usize = 64;
/// Two optimised builds from nothing.
const INSTALL_TIME_LIMIT: Duration = Duration::from_secs(3600);

fn zetrace(cache: &Path, words: &[&str]) -> Run {
    Run::new(product::zetrace_path()).args(words).env("XDG_CACHE_HOME", cache)
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn unpacked(cache: &Path) -> PathBuf {
    let [folder] = entries(&cache.join("zetrace")).try_into().unwrap();
    folder
}

#[test]
fn many_ranks_may_unpack_at_once() {
    let cache = tempdir().unwrap();
    let rank = zetrace(cache.path(), &["run", "grep", "-q", "libze_trace_layer.so$", "/proc/self/maps"]);
    let ranks: Vec<_> = (0..RANKS).map(|_| rank.start()).collect();
    ranks.into_iter().for_each(|rank| rank.finish().assert_success());
    let folder = unpacked(cache.path());
    assert_eq!(entries(&folder).len(), CARRIED_FILES);
    assert!(folder.file_name().unwrap().to_str().unwrap().starts_with(env!("CARGO_PKG_VERSION")));
}

#[test]
fn damaged_files_are_replaced_and_sound_ones_are_not() {
    let cache = tempdir().unwrap();
    let env = zetrace(cache.path(), &["env"]);
    env.succeed();
    let [missing, short, exposed, sound] = entries(&unpacked(cache.path())).try_into().unwrap();
    let files = [&missing, &short, &exposed];
    let (contents, inode) = (files.map(|file| fs::read(file).unwrap()), sound.metadata().unwrap().ino());
    fs::remove_file(&missing).unwrap();
    fs::write(&short, "").unwrap();
    fs::write(&exposed, vec![0; contents[2].len()]).unwrap();
    fs::set_permissions(&exposed, Permissions::from_mode(0o777)).unwrap();
    env.succeed();
    assert!(files.map(|file| fs::read(file).unwrap()) == contents);
    assert_eq!(sound.metadata().unwrap().ino(), inode);
}

#[test]
fn a_program_runs_on_when_the_layer_has_been_deleted() {
    let cache = tempdir().unwrap();
    zetrace(cache.path(), &["env"]).succeed();
    let folder = unpacked(cache.path());
    fs::remove_file(folder.join("libze_trace_layer.so")).unwrap();
    let run = Run::new("true").env("LD_PRELOAD", folder.join("libzetrace_preload.so"));
    let outcome = run.env("ZE_ENABLE_LAYERS", "trace").succeed();
    assert!(
        outcome.stderr.lines().count() == 1 && outcome.stderr.contains("zetrace env"),
        "{}",
        outcome.stderr
    );
}

#[test]
fn the_default_folder_is_below_home() {
    let home = tempdir().unwrap();
    zetrace("relative".as_ref(), &["env"]).env("HOME", home.path()).succeed();
    assert_eq!(entries(&unpacked(&home.path().join(".cache"))).len(), CARRIED_FILES);
}

#[test]
fn an_unfit_folder_is_refused_with_the_cause_and_the_cure() {
    let top = tempdir().unwrap();
    fs::write(top.path().join("file"), "").unwrap();
    fs::create_dir(top.path().join("open")).unwrap();
    fs::set_permissions(top.path().join("open"), Permissions::from_mode(0o777)).unwrap();
    std::os::unix::fs::symlink("open", top.path().join("link")).unwrap();
    for (name, cause) in [
        ("a b", "a space"),
        ("a:b", "a colon"),
        ("$LIB", "a dollar sign"),
        ("file", "Not a directory"),
        ("open", "other users can write"),
        ("link/below", "other users can write"),
    ] {
        let outcome = zetrace(&top.path().join(name), &["env"]).finish();
        assert_eq!((outcome.status.code(), outcome.stdout.as_str()), (Some(2), ""), "{name}");
        assert!(
            outcome.stderr.contains(cause) && outcome.stderr.contains("XDG_CACHE_HOME"),
            "{}",
            outcome.stderr
        );
    }
}

/// It installs the last commit, and not the working tree.
#[test]
fn cargo_install_from_git_gives_a_tool_that_needs_no_checkout() {
    let top = tempdir().unwrap();
    let [clone, root, build] = ["clone", "root", "build"].map(|name| top.path().join(name));
    process::stdout(Command::new("git").args(["clone", "--quiet"]).arg(cache::repository()).arg(&clone));

    let mut install = Run::new(env!("CARGO")).args(["install", "--quiet", "--locked", "zetrace", "--git"]);
    install = install.arg(format!("file://{}", clone.display())).arg("--root").arg(&root);
    // Cargo needs the user's own set-up, but nothing that this checkout added to it.
    for (name, value) in std::env::vars_os().filter(|(name, _)| name != "PAYLOAD_TARGET_DIR") {
        install = install.env(name, value);
    }
    install.arg("--target-dir").arg(&build).time_limit(INSTALL_TIME_LIMIT).succeed();
    [clone, build].iter().for_each(|folder| fs::remove_dir_all(folder).unwrap());

    let demo = Run::new(root.join("bin/zetrace")).arg("demo").env("XDG_CACHE_HOME", top.path());
    let outcome = demo.loader(Loader::NEWEST).succeed();
    assert!(outcome.read(&outcome.traces()[0]).contains("zeCommandListAppendLaunchKernel"));
}
