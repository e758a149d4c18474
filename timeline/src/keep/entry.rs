//! A step that may be kept, with the steps that must be kept with it. Counted references never form a cycle: an
//! entry needs only earlier ones, and one that ends something needs none.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use zetrace_recording::read::{Call, Step};
use zetrace_recording::write::Kept;
use zetrace_recording::{ExecutionId, Fact, Ticks};

pub(super) struct Entry {
    order: u64,
    tid: u32,
    pub time: Ticks,
    call: Option<Call>,
    facts: Vec<Fact>,
    needs: Vec<Rc<Entry>>,
    /// Without these, what it made would seem to be still alive.
    ends: RefCell<Vec<Rc<Entry>>>,
}

/// Makes entries, in the order in which they are written again.
#[derive(Default)]
pub(super) struct Entries(u64);

impl Entries {
    /// The facts that a call only came across are left out: they have entries of their own.
    pub fn of_call(&mut self, step: &Step, needs: Vec<Rc<Entry>>) -> Rc<Entry> {
        let is_own =
            |fact: &&Fact| !matches!(fact, Fact::Timed { .. } | Fact::Untimed(..) | Fact::Dropped(_));
        self.next(step, step.call.cloned(), step.facts.iter().filter(is_own).cloned().collect(), needs)
    }

    pub fn of_fact(&mut self, step: &Step, fact: &Fact) -> Rc<Entry> {
        self.next(step, None, vec![fact.clone()], Vec::new())
    }

    fn next(
        &mut self,
        step: &Step,
        call: Option<Call>,
        facts: Vec<Fact>,
        needs: Vec<Rc<Entry>>,
    ) -> Rc<Entry> {
        self.0 += 1;
        let (tid, time) = (step.thread.tid, step.time);
        Rc::new(Entry { order: self.0, tid, time, call, facts, needs, ends: RefCell::default() })
    }
}

impl Entry {
    pub fn end_with(&self, end: &Rc<Self>) {
        self.ends.borrow_mut().push(end.clone());
    }

    /// A call is shown only while a command that it submitted is unfinished, which is what a hang looks like.
    pub fn give(&self, is_in_flight: impl Fn(ExecutionId) -> bool, keep: &mut dyn FnMut(Kept)) {
        let in_flight = |fact: &Fact| match *fact {
            Fact::Submitted(first) | Fact::Replayed { first, .. } => Some(is_in_flight(first)),
            _ => None,
        };
        let facts: Vec<_> =
            self.facts.iter().filter(|fact| in_flight(fact) != Some(false)).cloned().collect();
        let is_shown = facts.iter().any(|fact| in_flight(fact).is_some());
        keep(Kept { tid: self.tid, time: self.time, call: self.call.as_ref(), is_shown, facts: &facts });
    }
}

/// The roots and all that goes with them, by their order.
pub(super) fn reachable<'a>(roots: impl Iterator<Item = &'a Rc<Entry>>) -> BTreeMap<u64, Rc<Entry>> {
    let (mut found, mut open): (BTreeMap<_, _>, Vec<_>) = (BTreeMap::new(), roots.cloned().collect());
    while let Some(entry) = open.pop() {
        if found.insert(entry.order, entry.clone()).is_none() {
            open.extend(entry.needs.iter().chain(&*entry.ends.borrow()).cloned());
        }
    }
    found
}
