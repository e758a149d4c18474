//! The flags that choose a part of the recordings.

use anyhow::{Context, Result, ensure};
use zetrace_recording::read::Recording;
use zetrace_settings::{Globs, Ranks};
use zetrace_timeline::{Cut, NameTest};

/// Each with its nanoseconds. A unit that ends another comes after it.
const UNITS: [(&str, f64); 9] = [
    ("ns", 1.0),
    ("us", 1e3),
    ("µs", 1e3),
    ("ms", 1e6),
    ("s", 1e9),
    ("min", 60e9),
    ("m", 60e9),
    ("h", 3600e9),
    ("", 1e9),
];

#[derive(clap::Args)]
#[command(next_help_heading = "Cuts")]
pub struct Cuts {
    /// Keep what ends after this time, counted from the trace's origin, such as 1.5s or 200ms
    #[arg(long, value_name = "TIME", value_parser = nanos)]
    from: Option<u64>,
    /// Keep what starts before this time
    #[arg(long, value_name = "TIME", value_parser = nanos)]
    to: Option<u64>,
    /// Keep these ranks, such as 0,8-15
    #[arg(long, alias = "ranks", value_name = "LIST", value_parser = ranks)]
    rank: Vec<Ranks>,
    /// Keep the calls and commands of these threads: ids, or globs over their names
    #[arg(long, alias = "threads", value_name = "GLOBS", value_parser = globs)]
    thread: Vec<Globs>,
    /// Keep the calls of these functions, and no commands but those of --kernel
    #[arg(long, alias = "functions", value_name = "GLOBS", value_parser = globs)]
    function: Vec<Globs>,
    /// Keep the kernels and other commands of these names, and no calls but those of --function
    #[arg(long, alias = "kernels", value_name = "GLOBS", value_parser = globs)]
    kernel: Vec<Globs>,
}

impl Cuts {
    pub(super) fn check(&self) -> Result<()> {
        ensure!(self.from.unwrap_or(0) <= self.to.unwrap_or(u64::MAX), "--from is later than --to");
        Ok(())
    }

    pub(super) fn keeps_rank(&self, rank: Option<u32>) -> bool {
        self.rank.is_empty() || self.rank.iter().any(|ranks| ranks.contains(rank))
    }

    pub(super) fn of(&self, recording: &Recording) -> Cut {
        let by_name = !(self.function.is_empty() && self.kernel.is_empty());
        let threads = (!self.thread.is_empty()).then(|| any_of(&self.thread)).map(|is_wanted| {
            let threads = recording.threads().iter();
            let wanted =
                threads.filter(|thread| is_wanted(&thread.name) || is_wanted(&thread.tid.to_string()));
            wanted.map(|thread| thread.tid).collect()
        });
        Cut {
            time_ns: self.from.unwrap_or(0)..=self.to.unwrap_or(u64::MAX),
            threads,
            functions: by_name.then(|| any_of(&self.function)),
            commands: by_name.then(|| any_of(&self.kernel)),
        }
    }
}

fn any_of(lists: &[Globs]) -> NameTest {
    let matchers = Vec::from_iter(lists.iter().map(Globs::matcher));
    Box::new(move |name| matchers.iter().any(|matches| matches(name)))
}

fn globs(text: &str) -> Result<Globs> {
    Globs::parse(text.as_ref())
        .filter(|globs| !globs.is_empty())
        .context("expected names, in which * is any text")
}

fn ranks(text: &str) -> Result<Ranks> {
    Ranks::parse(text.as_ref()).context("expected ranks such as 0,8-15")
}

/// A number without a unit is seconds.
fn nanos(text: &str) -> Result<u64> {
    let text = text.trim().to_lowercase();
    let in_unit =
        |(unit, nanos): (&str, f64)| Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * nanos);
    let nanos = UNITS.into_iter().find_map(in_unit).filter(|&nanos| nanos >= 0.0);
    Ok(nanos.context("expected a time such as 1.5s, 200ms, 40us or 2min")?.round() as u64)
}

#[test]
fn times_are_read_as_people_type_them() {
    for text in ["1.5", "1.5s", " 1500 MS", "1500000µs", "1.5e9ns", "0.025min"] {
        assert_eq!(nanos(text).unwrap(), 1_500_000_000, "{text}");
    }
    for text in ["", "s", "-1s", "nan", "1 day"] {
        assert!(nanos(text).is_err(), "{text}");
    }
}
