//! `zetrace env --install`, judged by real shells. Each test has its own home folder, `/etc` and `/var/cache`.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use tempfile::{TempDir, tempdir};
use zetrace_tests::{Compile, Loader, Run, cache, product};

use crate::in_own_mounts;

/// The ways to start a shell that read a start-up file.
const SHELLS: [&[&str]; 10] = [
    &["sh", "-lc"],
    &["bash", "-lc"],
    &["bash", "-ic"],
    &["zsh", "-c"],
    &["zsh", "-lc"],
    &["zsh", "-ic"],
    &["fish", "-c"],
    &["fish", "-lc"],
    &["tcsh", "-c"],
    &["tcsh", "-ec"],
];
const AWKWARD_FOLDER: &str = "it's \"a\" `b` $c\\d;e*!é";

struct Machine {
    top: TempDir,
    /// `--system`, or nothing.
    scope: &'static [&'static str],
}

impl Machine {
    /// Has Debian's start-up files, and the command behind a link.
    fn new(scope: &'static [&'static str]) -> Self {
        let machine = Self { top: tempdir().unwrap(), scope };
        let set_up = r#"umask 022 && cd "$0" && chmod 755 . && mkdir -p 'my home' etc/zsh etc/fish shared v1 "$1" &&
            cp /etc/passwd /etc/group /etc/profile /etc/bash.bashrc etc && cp "$2/csh.cshrc" etc &&
            cp "$2/zsh/zshenv" etc/zsh && mkdir -p etc/csh/cshrc.d && cp "$3" v1/zetrace && ln -s ../v1/zetrace "$1""#;
        let run = Run::new("sh").args(["-c", set_up]).arg(machine.top.path()).arg(AWKWARD_FOLDER);
        run.arg(cache::file("shells/root/etc")).arg(product::zetrace_path()).succeed();
        machine
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.top.path().join(name)
    }

    fn command(&self) -> PathBuf {
        self.path(AWKWARD_FOLDER).join("zetrace")
    }

    /// `/var/cache` is read-only, as it is to any user but root.
    fn run(&self, program: impl AsRef<Path>) -> Run {
        let mounts = r#"mount --bind "$TOP/etc" /etc && mount --bind -o "$SHARED" "$TOP/shared" /var/cache && umask 077"#;
        let run = in_own_mounts(mounts).env("TOP", self.top.path()).env("SHARED", "ro");
        let run = run.env("HOME", self.path("my home")).env("XDG_CACHE_HOME", self.path("cache"));
        run.env("LC_ALL", "C.UTF-8").arg(program.as_ref())
    }

    fn env(&self, flag: &str) -> Run {
        self.run(self.command()).args(["env", flag]).args(self.scope)
    }

    fn shell(&self, words: &[&str], script: &str) -> Run {
        let is_fetched = !["sh", "bash"].contains(&words[0]);
        let shell = if is_fetched { cache::file("shells").join(words[0]) } else { words[0].into() };
        self.run(shell).args(&words[1..]).arg(script)
    }

    /// What each shell prints, on stdout and on stderr, when it starts and shows `LD_PRELOAD`.
    fn starts(&self) -> Vec<(String, String)> {
        let start = |words: &&[&str]| {
            let outcome = self.shell(words, "/bin/sh -c 'echo $LD_PRELOAD'").succeed();
            // With no terminal, an interactive bash complains, and names its process group.
            let noise = outcome.stderr.lines().filter(|line| !line.contains("terminal process group"));
            (outcome.stdout.clone(), noise.collect())
        };
        SHELLS.iter().map(start).collect()
    }

    /// The start-up files, with their text.
    fn listing(&self) -> String {
        let script =
            r#"cd "$0" && find etc 'my home' -type f ! -path '*/.local/*' -exec sha256sum {} + | sort"#;
        Run::new("sh").args(["-c", script]).arg(self.top.path()).succeed().stdout.clone()
    }
}

fn assert_lasts_until_it_is_uninstalled(machine: &Machine) {
    let (plain, files) = (machine.starts(), machine.listing());
    machine.env("--install").succeed();
    let installed = machine.listing();
    assert!(!machine.env("--install").succeed().stdout.contains("added"));
    assert_eq!(machine.listing(), installed);

    for (shell, ((preload, noise), (_, usual_noise))) in
        SHELLS.iter().zip(machine.starts().iter().zip(&plain))
    {
        let preload = Path::new(preload.trim_end());
        assert!(
            preload.starts_with(machine.path("cache")) && preload.is_file(),
            "{shell:?}: {preload:?} {noise}"
        );
        assert_eq!(noise, usual_noise, "{shell:?}");
    }
    let sources = cache::test_file("programs/activation");
    let program = Compile::new(sources.join("in_main.c")).arg(sources.join("direct.c"));
    let program = program.link(Loader::V1_8).program();
    for shell in SHELLS {
        let run = machine.shell(shell, &format!("env ZE_ENABLE_LAYERS=trace {}", program.display()));
        let run = run.loader(Loader::V1_8).env("ZE_ENABLE_ALT_DRIVERS", product::software_driver());
        assert_eq!(run.succeed().log().calls_to("zeContextCreate").len(), 1, "{shell:?}");
    }

    for _ in 0..2 {
        machine.env("--uninstall").succeed();
        assert_eq!(machine.listing(), files);
    }
    assert_eq!(machine.starts(), plain);
}

#[test]
fn each_new_shell_of_the_user_traces_and_is_silent() {
    assert_lasts_until_it_is_uninstalled(&Machine::new(&[]));
}

#[test]
fn each_new_shell_of_the_system_traces_and_is_silent() {
    assert_lasts_until_it_is_uninstalled(&Machine::new(&["--system"]));
}

#[test]
fn files_that_hide_the_usual_ones_are_served_too() {
    let machine = Machine::new(&[]);
    for name in [".bash_profile", ".tcshrc"] {
        fs::write(machine.path("my home").join(name), "").unwrap();
    }
    assert_lasts_until_it_is_uninstalled(&machine);

    let moved =
        |run: Run| run.env("ZDOTDIR", machine.path("zsh")).env("XDG_CONFIG_HOME", machine.path("config"));
    fs::create_dir(machine.path("zsh")).unwrap();
    moved(machine.env("--install")).succeed();
    for shell in ["zsh", "fish"] {
        moved(machine.shell(&[shell, "-c"], "printenv LD_PRELOAD")).succeed();
    }
}

#[test]
fn shells_follow_an_upgrade_and_do_not_notice_a_removal() {
    let machine = Machine::new(&[]);
    let plain = machine.starts();
    machine.env("--install").succeed();
    let replace = |script: &str| {
        let _ = fs::remove_dir_all(machine.path("v1"));
        fs::write(machine.path("v2"), script).unwrap();
        fs::set_permissions(machine.path("v2"), Permissions::from_mode(0o755)).unwrap();
        fs::remove_file(machine.command()).unwrap();
        symlink("../v2", machine.command()).unwrap();
    };
    // It stands for a version whose files are in another folder.
    let (real, newer) = (product::zetrace_path().display(), machine.path("newer"));
    replace(&format!("#!/bin/sh\nXDG_CACHE_HOME={} exec '{real}' \"$@\"", newer.display()));
    assert!(machine.starts().iter().all(|(preload, _)| Path::new(preload).starts_with(&newer)));

    replace("#!/bin/sh\necho broken >&2; exit 1");
    assert_eq!(machine.starts(), plain);
    let doctor = machine.run(product::zetrace_path()).arg("doctor").finish();
    assert!(doctor.stdout.contains("new shells are not activated: broken"), "{}", doctor.stdout);
    fs::remove_file(machine.command()).unwrap();
    assert_eq!(machine.starts(), plain);
    fs::remove_dir_all(machine.path("my home/.config/zetrace")).unwrap();
    assert_eq!(machine.starts(), plain);
}

#[test]
fn a_new_shell_unpacks_again_into_the_folder_that_was_chosen() {
    let machine = Machine::new(&[]);
    machine.env("--install").succeed();
    fs::remove_dir_all(machine.path("cache")).unwrap();
    let shell = machine.shell(&["sh", "-lc"], r#"test -f "$LD_PRELOAD" && echo "$LD_PRELOAD""#);
    assert!(Path::new(&shell.env("XDG_CACHE_HOME", "").succeed().stdout).starts_with(machine.path("cache")));
    // The home folder has a space, so only the kept folder can serve.
    let command = machine.run(machine.command()).arg("env").env("XDG_CACHE_HOME", "");
    assert!(command.succeed().stdout.contains(machine.path("cache").to_str().unwrap()));
}

#[test]
fn all_users_can_read_what_is_installed_for_them_and_what_root_passes_on() {
    let machine = Machine::new(&["--system"]);
    machine.env("--install").succeed();
    let root = machine.shell(&["sh", "-lc"], "printenv LD_PRELOAD").env("SHARED", "rw").succeed();
    assert!(root.stdout.starts_with("/var/cache/zetrace/"), "{}", root.stdout);
    let find = Run::new("find").args(["etc", "shared"].map(|name| machine.path(name)));
    assert_eq!(find.args(["!", "-perm", "-o=r"]).succeed().stdout, "");
}

#[test]
fn a_command_that_not_all_can_run_or_that_any_can_replace_is_not_installed_for_all() {
    let machine = Machine::new(&["--system"]);
    let files = machine.listing();
    for (name, mode, cause) in [
        ("v1", 0o700, "is closed"),
        ("v1", 0o777, "other users can write"),
        ("v1/zetrace", 0o777, "other users can write"),
        (AWKWARD_FOLDER, 0o777, "other users can write"),
    ] {
        fs::set_permissions(machine.path(name), Permissions::from_mode(mode)).unwrap();
        let outcome = machine.env("--install").finish();
        assert!(outcome.status.code() == Some(2) && outcome.stderr.contains(cause), "{}", outcome.stderr);
        fs::set_permissions(machine.path(name), Permissions::from_mode(0o755)).unwrap();
    }
    assert_eq!(machine.listing(), files);
}
