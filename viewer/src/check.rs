//! `zetrace check`: what is wrong in a run, and what could be faster.

use std::collections::BTreeSet;
use std::io::{BufWriter, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use zetrace_analysis::check::{Evidence, Finding, POOLED, Report, Severity, check};
use zetrace_present::colour::{self, BAD, ColorChoice, FAINT, GOOD, WARNING, paint};
use zetrace_present::table;
use zetrace_present::units::counted;
use zetrace_timeline::printable;

use crate::answer::{self, Format, some_of};
use crate::{TROUBLE, sheet};

const FINDINGS: u8 = 1;
const COLUMNS: &str = "kind severity message count function result object bytes destroyed_by used_by kernel notes \
                       processes calls";
const NANOS_PER_SECOND: f64 = 1e9;

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 no errors (advice does not count), 1 errors, 2 trouble.")]
pub struct Args {
    #[command(flatten)]
    common: answer::Args,
    /// Also list what a runtime with pools, such as SYCL's, had not given back at exit
    #[arg(long)]
    pooled: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (mut report, is_whole) = args.common.read(check)?;
    let unlisted = report.findings.extract_if(.., |finding| finding.kind == POOLED && !args.pooled).count();
    write(&report, args.common.format).context("cannot write the findings")?;

    answer::gaps(&report.processes).iter().for_each(|gap| eprintln!("zetrace: {gap}"));
    if report.unchecked_for_leaks > 0 {
        let processes = counted(report.unchecked_for_leaks as u64, "process", "processes");
        eprintln!("zetrace: leaks were not looked for in {processes}, as calls are missing");
    }
    if let Some(functions) = lacking_callers(&report).filter(|_| args.common.format == Format::Text) {
        eprintln!("zetrace: to see where these calls are made, run again with ZETRACE_STACKS={functions}");
    }
    if unlisted > 0 {
        eprintln!("zetrace: a runtime kept objects until exit, which is no finding; --pooled lists them");
    }
    Ok(match errors(&report) {
        _ if !is_whole => ExitCode::from(TROUBLE),
        0 => ExitCode::SUCCESS,
        _ => ExitCode::from(FINDINGS),
    })
}

fn errors(report: &Report) -> usize {
    report.findings.iter().filter(|finding| finding.severity == Severity::Error).count()
}

/// The functions behind the errors, with commas between, unless some call of those already has a backtrace.
fn lacking_callers(report: &Report) -> Option<String> {
    let errors = report.findings.iter().filter(|finding| finding.severity == Severity::Error);
    let calls = errors.flat_map(|finding| &finding.calls);
    let functions = BTreeSet::from_iter(calls.clone().map(|call| call.function));
    (!functions.is_empty() && calls.clone().all(|call| call.callers.is_empty()))
        .then(|| Vec::from_iter(functions).join(","))
}

fn write(report: &Report, format: Format) -> Result<()> {
    if format == Format::Text {
        return Ok(colour::stdout(ColorChoice::Auto).write_all(text(report).as_bytes())?);
    }
    let findings: Vec<_> = report.findings.iter().map(serde_json::to_value).collect::<Result<_, _>>()?;
    let mut out = BufWriter::new(std::io::stdout().lock());
    if format == Format::Csv {
        sheet::write(COLUMNS, &findings, &mut out)?;
    } else {
        serde_json::to_writer_pretty(&mut out, &findings)?;
        writeln!(out)?;
    }
    Ok(out.flush()?)
}

fn text(report: &Report) -> String {
    let width = table::width().unwrap_or(usize::MAX);
    let mut lines = Vec::new();
    for Finding { kind, severity, message, notes, calls, processes, .. } in &report.findings {
        let label = match severity {
            Severity::Error if *kind == "error" => paint(BAD, kind),
            Severity::Error => paint(BAD, format_args!("error[{kind}]")),
            Severity::Advice => paint(WARNING, format_args!("advice[{kind}]")),
        };
        lines.push(format!("{label}: {}", printable(message)));
        if report.processes.len() > 1 {
            lines.push(format!("  in {}", printable(&some_of(processes))));
        }
        lines.extend(notes.iter().map(|note| format!("  {}", printable(note))));
        let call_lines = calls.iter().flat_map(|call| {
            let callers = call.callers.iter().map(|frame| format!("      from {frame}"));
            std::iter::once(call_line(call)).chain(callers)
        });
        lines.extend(call_lines.map(|line| paint(FAINT, table::fit(&printable(&line), width))));
        lines.push(String::new());
    }
    let errors = errors(report);
    let advice = counted((report.findings.len() - errors) as u64, "piece of advice", "pieces of advice");
    let verdict = format!("{}, {advice}", counted(errors as u64, "error", "errors"));
    lines.push(paint(if errors > 0 { BAD } else { GOOD }, verdict));
    lines.join("\n") + "\n"
}

/// It starts as the call's line in `zetrace log` does.
fn call_line(call: &Evidence) -> String {
    let Evidence { tid, function, .. } = call;
    let arguments = call.arguments.as_deref().unwrap_or("…");
    let result = call.result.as_ref().map_or_default(|result| format!(" = {result}"));
    format!("    {:.9} [{tid}] {function}({arguments}){result}", call.start_ns as f64 / NANOS_PER_SECOND)
}
