//! Arrows: from a command to the commands that wait for its event, and to the host call that waited for it.
//!
//! An arrow is known when the waiter is submitted, and can be drawn only when both ends have their times.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use zetrace_recording::ExecutionId;

use super::Span;
use crate::{Event, ObjectName};

/// The most arrows that wait for one command's time. A list that only waits, or an event that only the host
/// signals, would otherwise take ever more memory.
const MAX_WAITS: usize = 1024;

/// Why one slice leads to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlowKind {
    /// The call submitted the command.
    Submit,
    /// The second command waited for an event of the first.
    Event,
    /// The call waited for the command.
    Wait,
}

/// One arrow.
#[derive(Clone, Copy, Debug)]
pub struct Flow {
    /// Its kind.
    pub kind: FlowKind,
    /// Its tail.
    pub from: Span,
    /// Its head.
    pub to: Span,
}

/// One signal of an event or a fence, which may be waited for before any command is known to give it.
#[derive(Default)]
struct Signal {
    from: Option<Span>,
    /// The waiters that had their times first.
    waiters: Vec<(FlowKind, Span)>,
    has_command: bool,
    host_has_waited: bool,
}

type Shared = Rc<RefCell<Signal>>;

/// The commands of one list or queue, as far as arrows need them.
#[derive(Default)]
struct Sequence {
    /// What the next command waits for.
    waits: Vec<Shared>,
    last: Option<ExecutionId>,
    last_span: Option<Span>,
    host_has_waited: bool,
}

#[derive(Default)]
struct Links {
    waits: Vec<Shared>,
    signals: Vec<Shared>,
}

#[derive(Default)]
pub(super) struct Flows {
    signals: FxHashMap<ObjectName, Shared>,
    sequences: FxHashMap<ObjectName, Sequence>,
    /// Of the commands that have some and no time yet.
    links: FxHashMap<ExecutionId, Links>,
}

impl Flows {
    /// Whether no wait of the host and no reset can matter yet.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.signals.is_empty() && self.sequences.is_empty()
    }

    /// The next command of a list waits for an event.
    pub fn wait(&mut self, list: ObjectName, event: ObjectName) {
        let signal = Rc::clone(self.signals.entry(event).or_default());
        let waits = &mut self.sequences.entry(list).or_default().waits;
        if waits.len() < MAX_WAITS {
            waits.push(signal);
        }
    }

    /// A command is the next of a list or a queue.
    pub fn follow(&mut self, list: ObjectName, execution: ExecutionId) {
        let sequence = self.sequences.entry(list).or_default();
        (sequence.last, sequence.last_span, sequence.host_has_waited) = (Some(execution), None, false);
        if !sequence.waits.is_empty() {
            self.links.entry(execution).or_default().waits.append(&mut sequence.waits);
        }
    }

    /// An event or a fence is signalled when the last command of a list or a queue has finished.
    pub fn signal(&mut self, list: ObjectName, event: ObjectName, out: &mut Vec<Event>) {
        let signal = self.signals.entry(event).or_default();
        if signal.borrow().has_command {
            *signal = Shared::default();
        }
        let signal = Rc::clone(signal);
        self.attach(list, signal, out);
    }

    /// An event has no signal of a command any more, or an object is gone.
    pub fn forget(&mut self, object: ObjectName, destroyed: bool) {
        if destroyed {
            self.sequences.remove(&object);
        }
        // Those that wait already are waiting for the next signal.
        if destroyed || self.signals.get(&object).is_some_and(|signal| signal.borrow().has_command) {
            self.signals.remove(&object);
        }
    }

    /// A call has seen an event or a fence signalled, or a list or a queue idle.
    pub fn host_waited(&mut self, object: ObjectName, call: Span, out: &mut Vec<Event>) {
        if let Some(signal) = self.signals.get(&object) {
            let signal = &mut *signal.borrow_mut();
            if signal.has_command && !std::mem::replace(&mut signal.host_has_waited, true) {
                signal.lead_to(FlowKind::Wait, call, out);
            }
        } else if self
            .sequences
            .get_mut(&object)
            .is_some_and(|list| !std::mem::replace(&mut list.host_has_waited, true))
        {
            let signal = Signal { waiters: vec![(FlowKind::Wait, call)], ..Signal::default() };
            self.attach(object, Rc::new(signal.into()), out);
        }
    }

    /// A command of these lists has its time, or is known to have none.
    pub fn ended(
        &mut self,
        execution: ExecutionId,
        lists: [Option<ObjectName>; 2],
        span: Option<Span>,
        out: &mut Vec<Event>,
    ) {
        for list in lists.iter().flatten() {
            if let Some(sequence) =
                self.sequences.get_mut(list).filter(|sequence| sequence.last == Some(execution))
            {
                (sequence.last, sequence.last_span) = (None, span);
            }
        }
        if let (Some(links), Some(span)) = (self.links.remove(&execution), span) {
            links.waits.iter().for_each(|signal| signal.borrow_mut().lead_to(FlowKind::Event, span, out));
            links.signals.iter().for_each(|signal| signal.borrow_mut().come_from(span, out));
        }
    }

    fn attach(&mut self, list: ObjectName, signal: Shared, out: &mut Vec<Event>) {
        signal.borrow_mut().has_command = true;
        match self.sequences.get(&list) {
            Some(&Sequence { last: Some(execution), .. }) => {
                self.links.entry(execution).or_default().signals.push(signal)
            }
            Some(&Sequence { last_span: Some(span), .. }) => signal.borrow_mut().come_from(span, out),
            _ => {}
        }
    }
}

impl Signal {
    fn lead_to(&mut self, kind: FlowKind, to: Span, out: &mut Vec<Event>) {
        match self.from {
            Some(from) if from != to => out.push(Event::Flow(Flow { kind, from, to })),
            None if self.waiters.len() < MAX_WAITS => self.waiters.push((kind, to)),
            _ => {}
        }
    }

    fn come_from(&mut self, from: Span, out: &mut Vec<Event>) {
        self.from = Some(from);
        std::mem::take(&mut self.waiters).into_iter().for_each(|(kind, to)| self.lead_to(kind, to, out));
    }
}
