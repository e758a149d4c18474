//! The submissions that have a command with no result yet.

use std::collections::BTreeMap;
use std::rc::Rc;

use zetrace_recording::read::Recording;
use zetrace_recording::{ExecutionId, Ticks};

use super::entry::Entry;

struct Flight {
    commands: u64,
    submitted: Rc<Entry>,
    results: Vec<Rc<Entry>>,
}

pub(super) struct Flights {
    /// By their first execution.
    flights: BTreeMap<ExecutionId, Flight>,
    /// Results that came before their submission's call returned.
    early: BTreeMap<ExecutionId, Rc<Entry>>,
    /// An early result from before this time has waited a whole turn, and is given up.
    last_turn: Ticks,
}

impl Flights {
    pub fn new(recording: &Recording) -> Self {
        let last_turn = recording.coverage().dropped.map_or_default(|dropped| dropped.until);
        Self { flights: BTreeMap::new(), early: BTreeMap::new(), last_turn }
    }

    pub fn begin(&mut self, first: ExecutionId, commands: u64, submitted: &Rc<Entry>) {
        let early = self.early.extract_if(first..ExecutionId(first.0 + commands), |_, _| true);
        let results: Vec<_> = early.map(|(_, result)| result).collect();
        if (results.len() as u64) < commands {
            self.flights.insert(first, Flight { commands, submitted: submitted.clone(), results });
        }
    }

    pub fn end(&mut self, execution: ExecutionId, result: impl FnOnce() -> Rc<Entry>) {
        let found = self.flights.range_mut(..=execution).next_back();
        match found.filter(|(first, flight)| execution.0 - first.0 < flight.commands) {
            Some((&first, flight)) if flight.results.len() as u64 + 1 == flight.commands => {
                self.flights.remove(&first);
            }
            Some((_, flight)) => flight.results.push(result()),
            None => _ = self.early.insert(execution, result()),
        }
    }

    pub fn has(&self, first: ExecutionId) -> bool {
        self.flights.contains_key(&first)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Rc<Entry>> {
        let flights =
            self.flights.values().flat_map(|flight| flight.results.iter().chain([&flight.submitted]));
        flights.chain(self.early.values().filter(|result| result.time > self.last_turn))
    }
}
