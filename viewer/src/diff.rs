//! `zetrace diff`: whether two runs did the same, and where they did not.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use zetrace_diff::{Allocations, Options, Pace, Rules, Scope, Verdict};
use zetrace_present::colour::{self, ColorChoice};
use zetrace_timeline::printable;

use crate::{TROUBLE, recordings};

const DIFFERENT: u8 = 1;

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 same, 1 different or slower, 2 trouble or no telling.")]
pub struct Args {
    /// A recording, a trace with its recording beside it, the text of `log --canonical`, or a folder of them
    baseline: PathBuf,
    /// The run to compare with it, in any of these forms
    new: PathBuf,
    /// Compare every call and argument, not just the work
    #[arg(long)]
    calls: bool,
    /// Another run of the baseline: what varies between its runs is ignored (repeatable)
    #[arg(long, value_name = "REC")]
    noise: Vec<PathBuf>,
    /// Ignore a function, kernel or field: `kernel=rng_*,field=arg2`, a bare pattern, or a .toml file (repeatable)
    #[arg(long, value_name = "RULE")]
    ignore: Vec<String>,
    /// Read rules from a TOML file (repeatable)
    #[arg(long, value_name = "FILE")]
    ignore_file: Vec<PathBuf>,
    /// How to compare allocations and pointers into them [default: pooled if threads share SYCL's pool, else exact]
    #[arg(long, value_enum, ignore_case = true, value_name = "HOW", conflicts_with = "calls")]
    allocations: Option<AllocationRule>,
    /// Also compare the time of each kernel and function
    #[arg(long)]
    timing: bool,
    /// By how much a time must change to count
    #[arg(long, value_name = "PERCENT", default_value = "10", value_parser = fraction, requires = "timing")]
    threshold: f64,
    /// The report's form [default: by the output's extension, or text]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// Write the report to a file, and the text form to stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// When to colour the text
    #[arg(
        long,
        value_enum,
        ignore_case = true,
        default_value = "auto",
        alias = "colour",
        value_name = "WHEN"
    )]
    color: clap::ColorChoice,
    /// List every change, everything that was ignored and every time
    #[arg(short, long)]
    verbose: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    #[value(alias = "txt")]
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
    #[value(alias = "htm")]
    Html,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum AllocationRule {
    /// Each one counts, and each pointer with its offset
    Exact,
    /// Those of one size stand for each other, however many there are
    Pooled,
    /// All stand for each other
    #[value(alias = "ignore")]
    Ignored,
}

fn fraction(text: &str) -> Result<f64, &'static str> {
    let percent = text.trim().trim_end_matches('%').trim().parse::<f64>().ok();
    let percent = percent.filter(|percent| percent.is_finite() && *percent >= 0.0);
    Ok(percent.ok_or("expected a percentage such as 10 or 2.5%")? / 100.0)
}

pub fn scope(calls: bool) -> Scope {
    if calls { Scope::Calls } else { Scope::Work }
}

/// A folder stands for its recordings, or else for its canonical texts.
fn find(argument: &Path) -> Result<Vec<PathBuf>> {
    recordings::find(argument).or_else(|error| match zetrace_diff::canonical_texts_in(argument) {
        Ok(texts) if !texts.is_empty() => Ok(texts),
        _ => Err(error),
    })
}

fn rules(args: &Args) -> Result<Rules> {
    let mut rules = Rules::default();
    for rule in &args.ignore {
        rules.0.extend(match rule.to_ascii_lowercase().ends_with(".toml") {
            true => Rules::read(Path::new(rule))?.0,
            false => {
                rule.parse::<Rules>().map_err(anyhow::Error::msg).context(format!("--ignore {rule:?}"))?.0
            }
        });
    }
    for path in &args.ignore_file {
        rules.0.extend(Rules::read(path)?.0);
    }
    Ok(rules)
}

pub fn run(args: Args) -> Result<ExitCode> {
    let options = Options {
        scope: scope(args.calls),
        noise: args.noise.iter().map(|argument| find(argument)).collect::<Result<_>>()?,
        rules: rules(&args)?,
        allocations: args.allocations.map(|rule| match rule {
            AllocationRule::Exact => Allocations::Exact,
            AllocationRule::Pooled => Allocations::Pooled,
            AllocationRule::Ignored => Allocations::Ignored,
        }),
        timing_threshold: args.timing.then_some(args.threshold),
    };
    let (baseline, new) = (find(&args.baseline)?, find(&args.new)?);
    if let Some(path) = &args.output {
        crate::recordings::ensure_spared(path, "the report")?;
        let mut inputs = baseline.iter().chain(&new).chain(options.noise.iter().flatten());
        let is_input =
            |file: PathBuf| inputs.any(|input| input.canonicalize().is_ok_and(|input| input == file));
        ensure!(
            !path.canonicalize().is_ok_and(is_input),
            "{path:?}: the report would replace one of the runs"
        );
    }
    let report =
        tracing::info_span!("compare").in_scope(|| zetrace_diff::compare(&baseline, &new, &options))?;

    let by_extension = || clap::ValueEnum::from_str(args.output.as_ref()?.extension()?.to_str()?, true).ok();
    let mut shown = match args.format.or_else(by_extension).unwrap_or(Format::Text) {
        Format::Text => report.text(args.verbose),
        Format::Json => report.json(),
        Format::Markdown => report.markdown(args.verbose),
        Format::Html => report.html(args.verbose),
    };
    if let Some(path) = &args.output {
        std::fs::write(path, colour::plain(&shown))
            .with_context(|| format!("cannot write {}", path.display()))?;
        shown = report.text(args.verbose);
    }
    let choice = match args.color {
        clap::ColorChoice::Auto => ColorChoice::Auto,
        clap::ColorChoice::Always => ColorChoice::Always,
        clap::ColorChoice::Never => ColorChoice::Never,
    };
    colour::stdout(choice).write_all(shown.as_bytes()).context("cannot write the report")?;
    report.warnings.iter().for_each(|warning| eprintln!("zetrace: {}", printable(warning)));

    Ok(match (report.verdict, report.timing_verdict) {
        (Verdict::Incomplete, _) => ExitCode::from(TROUBLE),
        (Verdict::Different, _) | (_, Some(Pace::Slower)) => ExitCode::from(DIFFERENT),
        (Verdict::Same, _) => ExitCode::SUCCESS,
    })
}
