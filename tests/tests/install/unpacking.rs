//! Unpacking what the command carries.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tempfile::tempdir;
use zetrace_tests::{Outcome, Run, product};

use crate::in_own_mounts;

const CARRIED_FILES: usize = 4;
const RANKS: usize = 64;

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
        assert_refused(&zetrace(&top.path().join(name), &["env"]).finish(), cause);
    }
    assert_eq!(entries(&top.path().join("open")), [] as [PathBuf; 0]);
}

#[track_caller]
fn assert_refused(outcome: &Outcome, cause: &str) {
    let said = &outcome.stderr;
    assert_eq!((outcome.status.code(), outcome.stdout.as_str()), (Some(2), ""), "{said}");
    assert!(said.contains(cause) && said.contains("set XDG_CACHE_HOME"), "{said}");
}

#[test]
fn an_unfit_file_system_is_refused_with_the_cause_and_the_cure() {
    for (options, cause) in [("noexec", "mounted noexec"), ("ro", "Read-only"), ("size=64k", "No space")] {
        let cache = tempdir().unwrap();
        let mount = format!(r#"mount -t tmpfs -o mode=755,{options} none "$XDG_CACHE_HOME""#);
        let run = in_own_mounts(&mount).arg(product::zetrace_path()).args(["run", "echo", "ran"]);
        assert_refused(&run.env("XDG_CACHE_HOME", cache.path()).finish(), cause);
    }
}

#[test]
fn files_that_are_unpacked_serve_where_the_folder_is_read_only() {
    let cache = tempdir().unwrap();
    let code = zetrace(cache.path(), &["env"]).succeed();
    let run = in_own_mounts(r#"mount --bind -o ro "$XDG_CACHE_HOME" "$XDG_CACHE_HOME""#);
    let run = run.arg(product::zetrace_path()).arg("env").env("XDG_CACHE_HOME", cache.path());
    assert_eq!(run.succeed().stdout, code.stdout);
}
