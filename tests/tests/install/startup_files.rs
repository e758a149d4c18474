//! What `zetrace env --install` and `--uninstall` do to the user's own start-up files.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::Path;

use tempfile::tempdir;
use zetrace_tests::{Run, product};

use crate::in_own_mounts;

const MARK: &str = "# zetrace env --install";

fn env(home: &Path, flag: &str) -> Run {
    Run::new(product::zetrace_path()).args(["env", flag]).env("HOME", home)
}

fn marks(file: &Path) -> usize {
    String::from_utf8_lossy(&fs::read(file).unwrap()).matches(MARK).count()
}

#[test]
fn any_text_is_kept_and_comes_back_byte_for_byte() {
    let texts: [&[u8]; 9] = [
        b"",
        b"\n\n",
        b"A=1",
        b"A=1\n# no final line break",
        b"A=1\n# a\r\n# b\r\n",
        b"A=1\n# a\r",
        b"A=1 # caf\xe9 \xff\xfe\n",
        b"\xef\xbb\xbf# a byte order mark\nA=1\n",
        b"A=1 \\\n",
    ];
    for text in texts {
        let home = tempdir().unwrap();
        let file = home.path().join(".profile");
        fs::write(&file, text).unwrap();
        env(home.path(), "--install").succeed();
        assert!(fs::read(&file).unwrap().starts_with(text));
        let shell = Run::new("sh").args(["-c", r#". ~/.profile; echo "${A-1} ${LD_PRELOAD##*/}""#]);
        assert_eq!(shell.env("HOME", home.path()).succeed().stdout, "1 libzetrace_preload.so\n", "{text:?}");
        env(home.path(), "--uninstall").succeed();
        assert_eq!(fs::read(&file).unwrap(), text);
    }
}

#[test]
fn what_the_user_has_changed_since_stays() {
    type Edit = fn(String) -> String;
    let cases: [(&str, Edit, &str); 5] = [
        ("a\n", |text| text + "b\n", "a\nb\n"),
        ("a", |text| text + "b\n", "a\nb\n"),
        ("a\n", |text| text.replace('\n', "\r\n"), "a\r\n"),
        ("a\n", |text| text.repeat(2), "a\na\n"),
        ("a\n", |text| text[3..].to_owned() + "a\n", "a\n"),
    ];
    for (before, edit, after) in cases {
        let home = tempdir().unwrap();
        let file = home.path().join(".bashrc");
        fs::write(&file, before).unwrap();
        env(home.path(), "--install").succeed();
        let edited = edit(fs::read_to_string(&file).unwrap());
        fs::write(&file, &edited).unwrap();
        env(home.path(), "--install").succeed();
        assert_eq!(fs::read_to_string(&file).unwrap(), edited);
        env(home.path(), "--uninstall").succeed();
        assert_eq!(fs::read_to_string(&file).unwrap(), after);
    }
}

#[test]
fn a_line_that_was_moved_into_a_block_stays_and_does_nothing() {
    let home = tempdir().unwrap();
    let file = home.path().join(".profile");
    env(home.path(), "--install").succeed();
    let block = format!("if true; then\n  {}fi\n", fs::read_to_string(&file).unwrap());
    fs::write(&file, &block).unwrap();
    for flag in ["--install", "--uninstall"] {
        env(home.path(), flag).succeed();
        assert_eq!(fs::read_to_string(&file).unwrap(), block);
    }
    let shell = Run::new("sh").args(["-ec", ". ~/.profile; echo $LD_PRELOAD"]).env("HOME", home.path());
    assert_eq!(shell.succeed().stdout, "\n");
}

#[test]
fn links_and_permissions_stay() {
    let home = tempdir().unwrap();
    let [real, hard, soft] = ["dotfile", ".profile", ".bashrc"].map(|name| home.path().join(name));
    fs::write(&real, "a\n").unwrap();
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    fs::hard_link(&real, &hard).unwrap();
    symlink("dotfile", &soft).unwrap();
    for (flag, count) in [("--install", 1), ("--uninstall", 0)] {
        env(home.path(), flag).succeed();
        let metadata = real.metadata().unwrap();
        assert_eq!((marks(&real), metadata.nlink(), metadata.mode() & 0o777), (count, 2, 0o640));
        assert!(soft.is_symlink());
    }
}

#[test]
fn a_file_that_cannot_be_changed_is_named_with_its_line_and_the_others_are_served() {
    let home = tempdir().unwrap();
    symlink("nowhere", home.path().join(".zshenv")).unwrap();
    fs::create_dir(home.path().join(".cshrc")).unwrap();
    fs::write(home.path().join(".bashrc"), "a\n").unwrap();
    let run = in_own_mounts("mount --bind -o ro ~/.bashrc ~/.bashrc").env("HOME", home.path());
    let outcome = run.arg(product::zetrace_path()).args(["env", "--install"]).finish();
    assert_eq!(
        (outcome.status.code(), outcome.stderr.matches(MARK).count()),
        (Some(2), 3),
        "{}",
        outcome.stderr
    );
    assert!([".zshenv", ".cshrc", ".bashrc"].iter().all(|name| outcome.stderr.contains(name)));
    assert_eq!(marks(&home.path().join(".profile")), 1);
    assert!(!home.path().join("nowhere").exists());
    env(home.path(), "--uninstall").succeed();
}

#[test]
fn a_full_disk_leaves_no_half_line() {
    let home = tempdir().unwrap();
    fs::create_dir(home.path().join("small")).unwrap();
    symlink("small/profile", home.path().join(".profile")).unwrap();
    let run =
        in_own_mounts("mount -t tmpfs -o size=4k none ~/small && yes '#' | head -c 4080 >~/small/profile");
    let run =
        run.args(["sh", "-c", r#""$0" env --install >&2; wc -c <~/.profile"#]).arg(product::zetrace_path());
    let outcome = run.env("HOME", home.path()).succeed();
    assert!(outcome.stdout == "4080\n" && outcome.stderr.contains("No space"), "{outcome:?}");
}

#[test]
fn many_installs_at_once_add_one_line() {
    let home = tempdir().unwrap();
    let installs: Vec<_> = (0..16).map(|_| env(home.path(), "--install").start()).collect();
    installs.into_iter().for_each(|install| install.finish().assert_success());
    assert_eq!([".profile", ".bashrc", ".cshrc"].map(|name| marks(&home.path().join(name))), [1; 3]);
}

#[test]
fn an_unfit_cache_folder_is_told_now_and_nothing_is_installed() {
    let home = tempdir().unwrap();
    let outcome = env(home.path(), "--install").env("XDG_CACHE_HOME", home.path().join("a b")).finish();
    assert!(outcome.status.code() == Some(2) && outcome.stderr.contains("a space"), "{}", outcome.stderr);
    assert!(!home.path().join(".profile").exists());
}
