//! The ranges that a program marks itself. Those of one thread nest.

use std::collections::BTreeMap;

use zetrace_recording::read::Step;
use zetrace_recording::{Fact, Nanos};

use crate::Event;

/// A range between `zetrace_push` and `zetrace_pop`.
#[derive(Clone, Debug)]
pub struct UserRange {
    /// The program's name for it.
    pub name: Box<str>,
    /// Its thread.
    pub tid: u32,
    /// Its start.
    pub start: Nanos,
    /// Its end, or that of the recording if it was never closed.
    pub end: Nanos,
}

/// The open ranges of each thread.
#[derive(Default)]
pub(crate) struct Ranges(BTreeMap<u32, Vec<UserRange>>);

impl Ranges {
    pub fn track(&mut self, step: &Step, now: Nanos, out: &mut Vec<Event>) {
        let tid = step.thread.tid;
        for fact in step.facts {
            match fact {
                Fact::RangeBegun(name) => {
                    self.0.entry(tid).or_default().push(UserRange {
                        name: name.clone(),
                        tid,
                        start: now,
                        end: now,
                    });
                }
                Fact::RangeEnded if let Some(range) = self.0.get_mut(&tid).and_then(Vec::pop) => {
                    out.push(Event::Range(UserRange { end: now, ..range }));
                }
                _ => {}
            }
        }
    }

    pub fn finish(self, end: Nanos, out: &mut Vec<Event>) {
        let open = self.0.into_values().flat_map(|ranges| ranges.into_iter().rev());
        out.extend(open.map(|range| Event::Range(UserRange { end: end.max(range.start), ..range })));
    }
}
