//! `zetrace env`: prints the activation as shell code, or has each new shell ask for it.
//!
//! The code reads the variables when it runs, not when it is printed, so it can be saved in a profile or a
//! module file. Running it twice changes nothing.

mod lasting;
mod startup_file;

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::activation;
pub use lasting::Scope;

#[derive(clap::Args)]
#[command(after_help = "To activate every new shell:
  zetrace env --install

To activate this one:
  sh, bash, zsh   eval \"$(zetrace env)\"
  fish            zetrace env --shell fish | source
  csh, tcsh       eval \"`zetrace env --shell csh`\"
  modules, Lmod   zetrace env --shell modulefile > MODULES/zetrace")]
pub struct Args {
    /// The language to print
    #[arg(long, short, value_enum, ignore_case = true, default_value = "sh")]
    shell: Shell,
    /// Add a line to the start-up files of sh, bash, zsh, fish and csh that activates each new shell
    #[arg(long, group = "change", conflicts_with = "shell")]
    install: bool,
    /// Take those lines out again
    #[arg(long, group = "change", conflicts_with = "shell")]
    uninstall: bool,
    /// Install or uninstall for all users, in /etc
    #[arg(long, requires = "change")]
    system: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Shell {
    #[value(aliases = ["bash", "zsh", "dash", "ksh"])]
    Sh,
    Fish,
    #[value(alias = "tcsh")]
    Csh,
    #[value(alias = "module")]
    Modulefile,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let scope = || if args.system { Ok(Scope::system()) } else { Scope::user() };
    match args {
        Args { install: true, .. } => scope()?.install(),
        Args { uninstall: true, .. } => scope()?.uninstall(),
        Args { shell, .. } => print(shell),
    }
}

fn print(shell: Shell) -> Result<ExitCode> {
    let mut code = String::new();
    if shell == Shell::Modulefile {
        code += "#%Module1.0\nmodule-whatis {Lets ZE_ENABLE_LAYERS=trace trace Level Zero programs}\n";
    }
    for (variable, item) in activation::printable_additions()? {
        code += &shell.prepend(variable, &quote(&item));
    }
    std::io::stdout().write_all(code.as_bytes()).context("cannot write to stdout")?;
    Ok(ExitCode::SUCCESS)
}

impl Shell {
    /// Each line ends in a semicolon where `eval` may join the lines.
    fn prepend(self, name: &str, item: &str) -> String {
        match self {
            Self::Sh => format!(
                "case \":${{{name}-}}:\" in *:{item}:*) ;; *) {name}={item}\"${{{name}:+:${name}}}\" ;; esac; \
                 export {name};\n"
            ),
            Self::Fish => format!(
                "contains -- {item} (string split -- : \"${name}\"); \
                 or set -gx {name} (string join -- : {item} (string split -n -- : \"${name}\"));\n"
            ),
            // csh patterns cannot be quoted, and it expands a line's variables before it tests anything.
            Self::Csh => format!(
                "if (! $?{name}) setenv {name} {item}; \
                 printenv {name} | grep -qF -e {item} || setenv {name} {item}:${{{name}:q}};\n"
            ),
            Self::Modulefile => format!("prepend-path {name} {item}\n"),
        }
    }
}

/// A backslash makes any punctuation plain in all four languages, which no kind of quote does.
/// The payload's folder has no white space.
fn quote(text: &str) -> String {
    let mut quoted = String::new();
    for character in text.chars() {
        if character.is_ascii_punctuation() && !"/._-=".contains(character) {
            quoted.push('\\');
        }
        quoted.push(character);
    }
    quoted
}
