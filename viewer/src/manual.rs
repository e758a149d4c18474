//! `zetrace completions` and `zetrace man`: the command's help, in the forms that shells and `man` read.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::CommandFactory;

use crate::Cli;

#[derive(clap::Args)]
pub struct CompletionArgs {
    /// The shell that will read them
    #[arg(value_enum, ignore_case = true)]
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
pub struct ManArgs {
    /// Where to write them, such as ~/.local/share/man/man1; it is created if missing
    folder: PathBuf,
}

pub fn completions(args: CompletionArgs) -> Result<ExitCode> {
    // clap_complete offers hidden verbs too, and panics when it cannot write.
    let whole = Cli::command();
    let mut shown = clap::Command::new("zetrace")
        .version(env!("CARGO_PKG_VERSION"))
        .args(whole.get_arguments())
        .subcommands(whole.get_subcommands().filter(|verb| !verb.is_hide_set()));
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut shown, whole.get_name(), &mut script);
    std::io::stdout().write_all(&script).context("cannot write to stdout")?;
    Ok(ExitCode::SUCCESS)
}

pub fn pages(ManArgs { folder }: ManArgs) -> Result<ExitCode> {
    std::fs::create_dir_all(&folder)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder))
        .with_context(|| format!("cannot write into {folder:?}"))?;
    Ok(ExitCode::SUCCESS)
}
