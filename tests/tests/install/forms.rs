//! Each form in which the command is installed, from an empty folder to a trace.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use tempfile::tempdir;
use zetrace_tests::{Compile, Loader, Outcome, Run, cache, process};

use crate::in_own_mounts;

/// Two optimised builds from nothing.
const BUILD_TIME_LIMIT: Duration = Duration::from_secs(3600);
/// What `scripts/portable` and this checkout add to the environment.
const BUILD_VARIABLES: [&str; 4] = [
    "CARGO_TARGET_DIR",
    "CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER",
    "CC_x86_64_unknown_linux_gnu",
    "PAYLOAD_TARGET_DIR",
];

/// A run with the user's own set-up, which cargo needs, but nothing that the run of these tests added to it.
fn building(program: impl AsRef<Path>) -> Run {
    let is_added = |name: &str| {
        BUILD_VARIABLES.contains(&name)
            || name.starts_with("CARGO_PKG_")
            || name.starts_with("CARGO_MANIFEST_")
    };
    let own = std::env::vars_os().filter(|(name, _)| !is_added(&name.to_string_lossy()));
    let run = Run::new(program.as_ref()).env("ZETRACE_TEST_CACHE", cache::file(""));
    own.fold(run, |run, (name, value)| run.env(name, value)).time_limit(BUILD_TIME_LIMIT)
}

fn package(suffix: &str) -> PathBuf {
    static LISTED: LazyLock<String> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("packages");
        building(cache::repository().join("scripts/package")).arg(folder).succeed().stdout.clone()
    });
    LISTED.lines().find(|line| line.ends_with(suffix)).unwrap_or_else(|| panic!("{}", *LISTED)).into()
}

fn extract_tarball(prefix: &Path) {
    let tarball = package("-x86_64-linux.tar.gz");
    process::stdout(
        Command::new("tar").arg("-xf").arg(tarball).arg("--strip-components=1").current_dir(prefix),
    );
}

#[track_caller]
fn assert_has_a_launch(demo: &Outcome) {
    assert!(demo.read(&demo.traces()[0]).contains("zeCommandListAppendLaunchKernel"));
}

/// The command below `prefix` traces a program of the user's, and its manual and completions are there.
fn assert_installed(prefix: &Path, zsh_folder: &str) {
    let (sources, cache) = (cache::test_file("programs/activation"), tempdir().unwrap());
    let program = Compile::new(sources.join("in_main.c")).arg(sources.join("direct.c"));
    let program = program.link(Loader::V1_8).program();
    let run = Run::on_software_driver("sh", Loader::NEWEST).env("XDG_CACHE_HOME", cache.path());
    let run = run.args(["-ec", r#"eval "$("$0" env)"; ZE_ENABLE_LAYERS=trace "$1""#]);
    let outcome = run.arg(prefix.join("bin/zetrace")).arg(&program).succeed();
    assert!(outcome.read(&outcome.traces()[0]).contains("zeContextCreate"));

    let share = prefix.join("share");
    let page = Run::new("sh").args(["-c", r#"gzip -cdf "$0"/man/man1/zetrace-run.1*"#]).arg(&share).succeed();
    assert!(page.stdout.contains("ZETRACE_OUTPUT"), "{}", page.stdout);
    let complete =
        r#". "$0"; COMP_WORDS=(zetrace doc) COMP_CWORD=1; _zetrace zetrace doc zetrace; echo "$COMPREPLY""#;
    let bash = Run::new("bash").args(["-c", complete]).arg(share.join("bash-completion/completions/zetrace"));
    assert_eq!(bash.succeed().stdout, "doctor\n");
    let fish = Run::new(cache::file("shells/fish")).env("HOME", cache.path());
    let fish = fish.args(["-c", "source $argv[1]; complete -C 'zetrace env --unin'"]);
    let offered = fish.arg(share.join("fish/vendor_completions.d/zetrace.fish")).succeed();
    assert!(offered.stdout.starts_with("--uninstall"), "{}", offered.stdout);
    Run::new(cache::file("shells/zsh"))
        .arg("-n")
        .arg(share.join("zsh").join(zsh_folder).join("_zetrace"))
        .succeed();
}

#[test]
fn the_tarball_installs_and_traces() {
    let prefix = tempdir().unwrap();
    extract_tarball(prefix.path());
    assert_installed(prefix.path(), "site-functions");
}

#[test]
fn the_deb_installs_traces_and_goes_away() {
    let root = tempdir().unwrap();
    let dpkg =
        Run::new("dpkg").args(["--force-not-root", "--force-bad-path", "--force-depends", "--log=log"]);
    let dpkg = dpkg.arg("--root").arg(root.path());
    fs::create_dir_all(root.path().join("var/lib/dpkg")).unwrap();
    dpkg.clone().arg("--install").arg(package("_amd64.deb")).succeed();
    assert_installed(&root.path().join("usr"), "vendor-completions");
    dpkg.args(["--remove", "zetrace"]).succeed();
    assert!(!root.path().join("usr").exists());
}

#[test]
fn the_wheel_installs_and_traces() {
    let prefix = tempdir().unwrap();
    Run::new("python3").args(["-m", "venv", "--without-pip"]).arg(prefix.path()).succeed();
    let pip = Run::new(cache::file("wheel/bin/python")).args(["-m", "pip", "--python"]);
    let pip = pip.arg(prefix.path().join("bin/python")).args(["install", "--no-index", "--no-cache-dir"]);
    pip.arg(package("-py3-none-manylinux_2_28_x86_64.whl")).succeed();
    assert_installed(prefix.path(), "site-functions");
}

#[test]
fn the_packaged_command_and_all_that_it_carries_run_on_glibc_2_28() {
    let (prefix, old) = (tempdir().unwrap(), cache::file("old-glibc/sysroot"));
    extract_tarball(prefix.path());
    let on_old_glibc = |program: PathBuf| {
        let mount = r#"mount --bind "$OLD/lib64/ld-2.28.so" /lib64/ld-linux-x86-64.so.2 &&
                       export LD_LIBRARY_PATH="$OLD/lib64:$LOADER""#;
        let run = in_own_mounts(mount).env("OLD", &old).env("LOADER", Loader::V1_21.folder());
        run.env("XDG_CACHE_HOME", prefix.path()).arg(program)
    };
    let version = on_old_glibc(old.join("usr/bin/getconf")).arg("GNU_LIBC_VERSION").succeed();
    assert_eq!(version.stdout, "glibc 2.28\n");

    let zetrace = on_old_glibc(prefix.path().join("bin/zetrace"));
    let demo = zetrace.clone().args(["demo", "--stacks", "zeInit"]).succeed();
    assert_has_a_launch(&demo);
    let unpacked = prefix.path().join("zetrace").read_dir().unwrap().next().unwrap().unwrap().path();
    let zetrace = zetrace.env("ZE_ENABLE_ALT_DRIVERS", unpacked.join("libze_software_driver.so"));
    assert!(zetrace.clone().arg("summary").arg(demo.recording()).succeed().stdout.contains("axpy"));
    // The library's constructor runs before the preload's.
    let build = r#"cc() { "$0" -isystem "$HEADERS" -Wl,--allow-shlib-undefined,--no-as-needed "$@"; }
        cc -shared -fPIC -o "$PWD/libearly.so" "$1/in_constructor.c" "$1/direct.c" "$2" -ldl -pthread
        cc -o linked "$1/idle.c" "$PWD/libearly.so""#;
    let build =
        Run::new("sh").args(["-ec", build]).arg(cache::file("old-glibc/cc")).env("HEADERS", cache::headers());
    let built = build.arg(cache::test_file("programs/activation")).arg(Loader::V1_21.library()).succeed();
    let linked = zetrace.clone().arg("run").arg(built.folder().join("linked")).succeed();
    assert!(linked.read(&linked.traces()[0]).contains("zeContextCreate"));
    // A program that has neither libdl nor libpthread of its own.
    let plain = zetrace.clone().arg("run").arg(old.join("usr/bin/getconf")).arg("PAGESIZE").succeed();
    assert!(plain.stderr.contains("never loaded Level Zero"), "{}", plain.stderr);
    zetrace.arg("doctor").succeed();
}

/// It installs the last commit, and not the working tree.
#[test]
fn cargo_install_from_git_gives_a_tool_that_needs_no_checkout() {
    let top = tempdir().unwrap();
    let [clone, root, build] = ["clone", "root", "build"].map(|name| top.path().join(name));
    process::stdout(Command::new("git").args(["clone", "--quiet"]).arg(cache::repository()).arg(&clone));

    let install = building(env!("CARGO")).args(["install", "--quiet", "--locked", "zetrace", "--git"]);
    let install = install.arg(format!("file://{}", clone.display())).arg("--root").arg(&root);
    install.arg("--target-dir").arg(&build).succeed();
    [clone, build].iter().for_each(|folder| fs::remove_dir_all(folder).unwrap());

    let demo = Run::new(root.join("bin/zetrace")).arg("demo").env("XDG_CACHE_HOME", top.path());
    assert_has_a_launch(&demo.loader(Loader::NEWEST).succeed());
}
