//! The call log of a recording, as `zetrace log --format jsonl` prints it.

use crate::{process, product, strict_json};
use serde_json::Value;
use std::path::Path;

/// The lines of a log, each a JSON object.
#[derive(Debug)]
pub struct Log {
    /// Every line, calls and other kinds alike.
    pub lines: Vec<Value>,
}

impl Log {
    /// Runs `zetrace log`, which must succeed.
    #[track_caller]
    pub fn of(recording: impl AsRef<Path>) -> Self {
        let mut command = product::zetrace();
        command.args(["log", "--format", "jsonl"]).arg(recording.as_ref());
        Self::parse(&process::stdout(&mut command))
    }

    /// Parses JSON lines.
    #[track_caller]
    pub fn parse(text: &str) -> Self {
        let parse_line = |line| match strict_json::parse(line) {
            Ok(value @ Value::Object(_)) => value,
            other => panic!("not a JSON object: {line}\n{other:?}"),
        };
        Self { lines: text.lines().map(parse_line).collect() }
    }

    /// The lines that are calls.
    pub fn calls(&self) -> Vec<&Value> {
        self.lines.iter().filter(|line| line.get("function").is_some()).collect()
    }

    /// The calls of one function.
    pub fn calls_to(&self, function: &str) -> Vec<&Value> {
        self.lines.iter().filter(|line| line["function"] == function).collect()
    }

    /// The function of each call, in order.
    pub fn functions(&self) -> Vec<&str> {
        self.lines.iter().filter_map(|line| line["function"].as_str()).collect()
    }
}
