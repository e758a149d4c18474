//! `zetrace summary`: where the time and the memory went.

mod brief;
mod html;
mod sections;

use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use serde_json::Value;
use zetrace_analysis::summary::{Summary, summarise};
use zetrace_present::colour::{self, ColorChoice, FAINT, STRONG, paint};
use zetrace_present::table;

use crate::answer::{self, Format};
use crate::{TROUBLE, sheet};
pub use brief::top_lines;
use sections::{SECTIONS, Section};

/// What CSV has unless a table is chosen.
const TIME_TABLES: [&str; 4] = ["calls", "kernels", "copies", "other_commands"];
const TIME_COLUMNS: &str = "table name count total_ns mean_ns p50_ns p99_ns max_ns untimed bytes bandwidth_gbps \
                            group_count group_size spread.min spread.median spread.max";

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    common: answer::Args,
    /// What tells kernels apart
    #[arg(long, value_enum, ignore_case = true, default_value = "name")]
    by: By,
    /// Write only this table
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = PossibleValuesParser::new(SECTIONS.iter().map(|section| section.key)))]
    table: Option<String>,
    /// The rows of each table in text; 0 for all
    #[arg(long, value_name = "N", default_value_t = 15)]
    top: usize,
    /// Also write one self-contained page with charts
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum By {
    /// Their name
    Name,
    /// Their name, group count and group size
    Shape,
}

pub fn run(args: Args) -> Result<ExitCode> {
    if let Some(path) = &args.html {
        // With the page's name forgotten, the first recording would take its place.
        let is_page = |extension: &std::ffi::OsStr| {
            ["html", "htm"].iter().any(|known| extension.eq_ignore_ascii_case(known))
        };
        ensure!(
            path.extension().is_some_and(is_page),
            "{}: the page's name must end in .html",
            path.display()
        );
    }
    let (summary, is_whole) = args.common.read(|job| summarise(job, args.by == By::Shape))?;
    let json = serde_json::to_value(&summary)?;
    if let Some(path) = &args.html {
        zetrace_timeline::replace_file(path, |file| file.write_all(html::page(&summary, &json).as_bytes()))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    write(&summary, &json, &args).context("cannot write the summary")?;
    for gap in answer::gaps(summary.processes.iter().map(|process| &process.source)) {
        eprintln!("zetrace: {gap}");
    }
    Ok(if is_whole { ExitCode::SUCCESS } else { ExitCode::from(TROUBLE) })
}

fn write(summary: &Summary, json: &Value, args: &Args) -> Result<()> {
    let chosen = args
        .table
        .as_ref()
        .and_then(|key| SECTIONS.iter().find(|section| section.key.eq_ignore_ascii_case(key)));
    if args.common.format == Format::Text {
        let top = if args.top == 0 { usize::MAX } else { args.top };
        return Ok(colour::stdout(ColorChoice::Auto).write_all(text(summary, json, chosen, top).as_bytes())?);
    }
    let mut out = BufWriter::new(std::io::stdout().lock());
    match (args.common.format, chosen) {
        (Format::Csv, Some(section)) => {
            sheet::write(&section.keys(), sections::entries(&json[section.key]), &mut out)?
        }
        (Format::Csv, None) => {
            let mut rows = Vec::new();
            for table in TIME_TABLES {
                rows.extend(sections::entries(&json[table]).iter().cloned().map(|mut row| {
                    row["table"] = table.into();
                    row
                }));
            }
            sheet::write(TIME_COLUMNS, &rows, &mut out)?;
        }
        _ => {
            serde_json::to_writer_pretty(&mut out, chosen.map_or(json, |section| &json[section.key]))?;
            writeln!(out)?;
        }
    }
    Ok(out.flush()?)
}

fn text(summary: &Summary, json: &Value, chosen: Option<&Section>, top: usize) -> String {
    let width = table::width();
    let fit = |line: &str| table::fit(line, width.unwrap_or(usize::MAX));
    let mut parts = Vec::new();
    if chosen.is_none() {
        parts.push(brief::headlines(summary).iter().map(|line| fit(line) + "\n").collect());
    }
    let is_wanted =
        |section: &&Section| chosen.map_or(section.applies(summary), |chosen| chosen.key == section.key);
    for section in SECTIONS.iter().filter(is_wanted) {
        let Some(shown) = section.show(summary, json, top) else { continue };
        let mut part =
            paint(STRONG, fit(section.title)) + "\n" + &table::text(&shown.columns, &shown.rows, width);
        if shown.omitted > 0 {
            part += &(paint(FAINT, fit(&format!("and {} more; --top 0 lists all", shown.omitted))) + "\n");
        }
        parts.push(part);
    }
    parts.join("\n")
}
