//! The commands of a recording, as `zetrace log` gives them, with times on the host's clock.

use serde_json::Value;
use zetrace_tests::{ChromeTrace, Log, Outcome};

#[derive(Debug)]
pub struct Command {
    pub name: String,
    pub category: String,
    pub device: String,
    pub engine: String,
    /// Its start and end on `CLOCK_MONOTONIC_RAW`, or why it has none.
    pub span: Result<(u64, u64), String>,
    pub args: Value,
}

pub struct Timeline {
    pub commands: Vec<Command>,
    pub trace: ChromeTrace,
}

pub fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("not a number: {value}"))
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("not text: {value}")).to_owned()
}

pub fn commands_of(log: &Log, origin_ns: u64) -> Vec<Command> {
    let command = |line: &Value| Command {
        name: text(&line["command"]),
        category: text(&line["category"]),
        device: text(&line["device"]),
        engine: text(&line["engine"]),
        span: match line.get("untimed") {
            Some(reason) => Err(text(reason)),
            None => Ok((origin_ns + number(&line["start_ns"]), origin_ns + number(&line["end_ns"]))),
        },
        args: line["args"].clone(),
    };
    log.lines.iter().filter(|line| line.get("command").is_some()).map(command).collect()
}

impl Timeline {
    /// Also checks that the log, the trace's slices and its totals agree.
    #[track_caller]
    pub fn of(outcome: &Outcome) -> Self {
        let trace = outcome.trace();
        let about = &trace.json["otherData"];
        let commands = commands_of(&outcome.log(), text(&about["origin_ns"]).parse().unwrap());
        let timed = commands.iter().filter(|command| command.span.is_ok()).count();
        let untimed = commands.len() - timed;

        let totals = &about["commands"];
        let reasons: u64 = totals["reasons"].as_object().unwrap().values().map(number).sum();
        let [executed, said_timed, said_untimed] =
            ["executed", "timed", "untimed"].map(|total| number(&totals[total]) as usize);
        assert_eq!([executed, said_timed, said_untimed], [timed + untimed, timed, untimed]);
        assert_eq!(reasons as usize, untimed);
        let slices = ["kernel", "copy", "fill", "barrier", "command"].map(|kind| trace.slices_in(kind).len());
        assert_eq!([slices.iter().sum(), trace.slices_in("untimed").len()], [timed, untimed]);
        Self { commands, trace }
    }

    /// The reason of each untimed command.
    pub fn untimed(&self) -> Vec<&str> {
        self.commands.iter().filter_map(|command| command.span.as_ref().err()).map(String::as_str).collect()
    }

    #[track_caller]
    pub fn assert_all_timed(&self) {
        let untimed: Vec<_> = self.commands.iter().filter(|command| command.span.is_err()).collect();
        let total = self.commands.len();
        assert!(untimed.is_empty(), "{} of {total} are untimed, as {:?}", untimed.len(), untimed[0]);
        assert!(total > 0, "no command ran");
    }

    pub fn count_named(&self, name: &str) -> usize {
        self.commands.iter().filter(|command| command.name == name).count()
    }
}
