//! Replaces events and fences by the commands that signal them, so that their recycling leaves no trace.

use rustc_hash::FxHashMap;
use zetrace_timeline::ObjectName;

use crate::run::{EntryId, HOST, NONE, Run};

#[derive(Default)]
struct Event {
    /// The command that was last given it to signal, with its list.
    signaller: Option<(EntryId, ObjectName)>,
    /// Whether that signal is still to be waited for.
    is_current: bool,
    is_signalled_by_host: bool,
    /// The indexes in [`Run::waits`] of the waits that came before their signal.
    early_waits: Vec<usize>,
}

#[derive(Default)]
pub struct Events(FxHashMap<ObjectName, Event>);

impl Events {
    #[inline]
    pub fn wait(&mut self, run: &mut Run, waiter: EntryId, event: ObjectName) {
        let event = self.0.entry(event).or_default();
        let target = match event.signaller {
            _ if event.is_signalled_by_host => HOST,
            Some((signaller, _)) if event.is_current => signaller,
            // A regular list signals again each time that it is executed, unless another command takes its place.
            last => {
                event.early_waits.push(run.waits.len());
                last.map_or(NONE, |(signaller, _)| signaller)
            }
        };
        run.waits.push((waiter, target));
    }

    /// `signaller` is a command with its list, or `None` for the host.
    #[inline]
    pub fn signal(&mut self, run: &mut Run, signaller: Option<(EntryId, ObjectName)>, event: ObjectName) {
        let event = self.0.entry(event).or_default();
        for wait in event.early_waits.drain(..) {
            run.waits[wait].1 = signaller.map_or(HOST, |(signaller, _)| signaller);
        }
        (event.signaller, event.is_current, event.is_signalled_by_host) =
            (signaller, true, signaller.is_none());
    }

    /// `signals_again` says whether a list will repeat its signals.
    #[inline]
    pub fn reset(&mut self, event: ObjectName, signals_again: impl FnOnce(ObjectName) -> bool) {
        if let Some(event) = self.0.get_mut(&event) {
            (event.is_current, event.is_signalled_by_host) = (false, false);
            event.signaller = event.signaller.filter(|&(_, list)| signals_again(list));
        }
    }

    pub fn forget(&mut self, event: ObjectName) {
        self.0.remove(&event);
    }

    #[inline]
    pub fn signaller(&self, event: ObjectName) -> Option<(EntryId, ObjectName)> {
        self.0.get(&event)?.signaller
    }
}
