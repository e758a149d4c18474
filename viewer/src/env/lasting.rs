//! `zetrace env --install` and `--uninstall`: the activation in every new shell.
//!
//! Each start-up file gets one line, the same on every machine and for every version. It evaluates what a
//! small script, the hook, prints. Only the hook knows where the command is, and it asks the command anew for
//! each shell. So an upgrade needs no further step, and without the hook or the command nothing happens.

use std::fs::{self, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, anyhow, ensure};
use nix::sys::stat::{Mode, umask};

use super::{Shell, startup_file};
use crate::payload::{KEPT_CACHE, folder_in, trust};
use crate::{TROUBLE, activation};

/// Below the home folder. It does not follow `XDG_CONFIG_HOME`, which a start-up file may set only later.
const USER_HOOK: &str = ".config/zetrace/hook";
const SYSTEM_HOOK: &str = "/etc/zetrace/hook";
/// `su USER` passes root's `LD_PRELOAD` on, and that user cannot read root's home folder. All others keep to
/// their home folders, which a cluster's nodes share.
const CACHE_OF_ROOT: &[u8] = b"if [ -w /var/cache ]; then umask 022; export XDG_CACHE_HOME=/var/cache; fi\n";
const HOOK_MODE: u32 = 0o644;

/// What to do about a start-up file that is missing.
#[derive(Clone, Copy, PartialEq)]
enum Missing {
    Create,
    /// A new one would hide another file, or get in the way of the shell's package.
    Skip,
}

/// The files of one user, or of the system.
pub struct Scope {
    hook: PathBuf,
    /// The system has none.
    kept_cache: Option<PathBuf>,
    files: Vec<(PathBuf, Shell, Missing)>,
}

impl Scope {
    pub fn user() -> Result<Self> {
        let home = std::env::home_dir().filter(|home| home.is_absolute() && home.is_dir());
        let home = home.context("there is no home folder; set HOME")?;
        let config = folder_in("XDG_CONFIG_HOME").unwrap_or(home.join(".config"));
        let mut files = vec![
            (home.join(".profile"), Shell::Sh, Missing::Create),
            (home.join(".bash_profile"), Shell::Sh, Missing::Skip),
            (home.join(".bash_login"), Shell::Sh, Missing::Skip),
            (home.join(".bashrc"), Shell::Sh, Missing::Create),
            (home.join(".zshenv"), Shell::Sh, Missing::Create),
            (config.join("fish/conf.d/zetrace.fish"), Shell::Fish, Missing::Create),
            (home.join(".cshrc"), Shell::Csh, Missing::Create),
            (home.join(".tcshrc"), Shell::Csh, Missing::Skip),
        ];
        // `~/.zshenv` is often what sets the variable, so zsh may start with either file.
        files.extend(folder_in("ZDOTDIR").map(|folder| (folder.join(".zshenv"), Shell::Sh, Missing::Create)));
        Ok(Self { hook: home.join(USER_HOOK), kept_cache: Some(home.join(KEPT_CACHE)), files })
    }

    pub fn system() -> Self {
        let files = [
            ("/etc/profile.d/zetrace.sh", Shell::Sh, Missing::Create),
            // Where there is none, `/etc/bashrc` reads `profile.d`.
            ("/etc/bash.bashrc", Shell::Sh, Missing::Skip),
            ("/etc/zsh/zshenv", Shell::Sh, Missing::Skip),
            ("/etc/zshenv", Shell::Sh, Missing::Skip),
            ("/etc/fish/conf.d/zetrace.fish", Shell::Fish, Missing::Create),
            ("/etc/csh.cshrc", Shell::Csh, Missing::Skip),
        ];
        let files = files.map(|(path, shell, missing)| (path.into(), shell, missing)).into();
        Self { hook: SYSTEM_HOOK.into(), kept_cache: None, files }
    }

    pub fn install(&self) -> Result<ExitCode> {
        let command = command_path()?;
        if self.is_system() {
            check_fit_for_all(&command).map_err(|error| {
                anyhow!("{command:?} cannot serve all users: {error:#}; put it where only root can write, such as /usr/bin")
            })?;
            umask(Mode::S_IWGRP | Mode::S_IWOTH);
        } else {
            // A shell that starts says nothing of an unfit folder.
            activation::printable_additions()?;
        }
        self.write_hook(&command).with_context(|| self.cannot("write"))?;
        // The variable may be set only after our line, or have been set only for this command.
        if let Some((link, cache)) = self.kept_cache.as_ref().zip(folder_in("XDG_CACHE_HOME")) {
            replace_link(link, &cache).with_context(|| format!("cannot write {link:?}"))?;
        }

        let mut status = ExitCode::SUCCESS;
        for (path, shell, missing) in &self.files {
            let line = self.line(*shell);
            if *missing == Missing::Skip && !path.exists() {
                continue;
            }
            match startup_file::add(path, &line) {
                Ok(true) => println!("added a line to {}", path.display()),
                Ok(false) => {}
                Err(error) => {
                    eprintln!("zetrace: cannot change {path:?}: {error}; add this line yourself:\n{line}");
                    status = TROUBLE.into();
                }
            }
        }
        println!("In each new shell, `ZE_ENABLE_LAYERS=trace ./app` traces with {}.", command.display());
        Ok(status)
    }

    pub fn uninstall(&self) -> Result<ExitCode> {
        match fs::remove_file(&self.hook) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            removed => removed.with_context(|| self.cannot("remove"))?,
        }
        _ = self.kept_cache.as_ref().map(fs::remove_file);
        _ = self.hook.parent().map(fs::remove_dir);

        let mut status = ExitCode::SUCCESS;
        for (path, shell, _) in &self.files {
            match startup_file::remove(path, &self.line(*shell)) {
                Ok(true) => println!("removed the line from {}", path.display()),
                Ok(false) => {}
                Err(error) => {
                    eprintln!("zetrace: cannot change {path:?}: {error}; our line there does nothing now");
                    status = TROUBLE.into();
                }
            }
        }
        println!(
            "The activation is not installed for {}.",
            if self.is_system() { "the system" } else { "this user" }
        );
        Ok(status)
    }

    /// Why the activation, if it is installed, would leave a new shell as it is.
    pub fn fault(&self) -> Option<String> {
        // Under `sudo` the home folder may be another user's, whose script must not run.
        trust::check_above(&self.hook.canonicalize().ok()?).ok()?;
        let output = Command::new("/bin/sh").arg(&self.hook).args(["sh", "--explain"]).output().ok()?;
        output.stdout.is_empty().then(|| String::from_utf8_lossy(&output.stderr).trim().to_owned())
    }

    fn is_system(&self) -> bool {
        self.kept_cache.is_none()
    }

    fn cannot(&self, verb: &str) -> String {
        format!(
            "cannot {verb} {:?}{}",
            self.hook,
            if self.is_system() { " (--system needs root)" } else { "" }
        )
    }

    /// The comment also swallows the carriage return of a file that is converted to CRLF.
    fn line(&self, shell: Shell) -> String {
        let hook = if self.is_system() { SYSTEM_HOOK.into() } else { format!("~/{USER_HOOK}") };
        let code = match shell {
            Shell::Fish => format!("if test -r {hook}; /bin/sh {hook} fish | source; end"),
            Shell::Csh => format!("if (-r {hook}) eval \"`/bin/sh {hook} csh`\""),
            _ => format!("if [ -r {hook} ]; then eval \"$(/bin/sh {hook} sh)\"; fi"),
        };
        format!("{code} # zetrace env --install")
    }

    /// It appears whole, since a shell may start at any time.
    fn write_hook(&self, command: &Path) -> Result<()> {
        let command = shlex::bytes::try_quote(command.as_os_str().as_bytes())?;
        let mut script =
            b"# Written by `zetrace env --install`. Prints the activation for the shell $1, or nothing.\n\
              [ \"${2-}\" = --explain ] || exec 2>/dev/null\n"
                .to_vec();
        if self.is_system() {
            script.extend(CACHE_OF_ROOT);
        }
        script.extend([&command[..], b" env --shell \"$1\" || true\n"].concat());

        let folder = self.hook.parent().context("it has no folder")?;
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&script)?;
        file.as_file().set_permissions(Permissions::from_mode(HOOK_MODE))?;
        file.persist(&self.hook)?;
        Ok(())
    }
}

/// In one step, since other commands may be reading or replacing it.
fn replace_link(link: &Path, target: &Path) -> Result<()> {
    let folder = link.parent().context("it has no folder")?;
    tempfile::Builder::new().make_in(folder, |name| symlink(target, name))?.persist(link)?;
    Ok(())
}

/// The path by which this command was started, with its links: an upgrade may point one at another file.
fn command_path() -> Result<PathBuf> {
    let file = std::env::current_exe().context("cannot find this command's own file")?;
    let typed =
        std::env::args_os().next().and_then(|name| std::path::absolute(which::which(name).ok()?).ok());
    // With `..`, the path would last only as long as the current folder.
    let is_lasting = |path: &PathBuf| path.iter().all(|part| part != "..");
    Ok(typed.filter(is_lasting).filter(|path| path.canonicalize().is_ok_and(|it| it == file)).unwrap_or(file))
}

/// Every user's shell will run `command`, root's too.
fn check_fit_for_all(command: &Path) -> Result<()> {
    for part in command.ancestors() {
        let resolved = part.canonicalize()?;
        trust::check_above(&resolved)?;
        for above in resolved.ancestors() {
            let mode = Mode::from_bits_truncate(above.metadata()?.permissions().mode());
            ensure!(mode.contains(Mode::S_IXOTH), "{above:?} is closed to them");
        }
    }
    Ok(())
}
