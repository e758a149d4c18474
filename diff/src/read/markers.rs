//! Takes out the barriers that only mark the end of the command before them.
//!
//! SYCL's runtime appends one to have an event to poll, or does not, as its threads happen to run. Such a barrier
//! is polled, as is the command before it, waits for nothing else, and holds back nothing that would not wait anyway.

use rustc_hash::FxHashMap;

use crate::run::{EntryId, Run};

/// For each barrier that was taken out, the command that stands for it.
#[derive(Default)]
pub struct Markers(FxHashMap<EntryId, EntryId>);

impl Markers {
    /// `entries` are those of one list, and the run's waits are sorted.
    pub fn take_out(
        &mut self,
        run: &Run,
        entries: &mut Vec<EntryId>,
        barriers: &[EntryId],
        is_in_order: bool,
    ) {
        let is_known_before = |command, later| run.completion(command).known_from <= later;
        let follows = |later, command| {
            is_in_order
                || is_known_before(command, later)
                || run.waits_of(later).any(|target| target == command)
        };
        let before = self.0.len();
        for &barrier in barriers {
            let at = entries.partition_point(|&id| id < barrier);
            let (previous, next) = (entries[at - 1], entries.get(at + 1));
            // Barriers in a row join several lists, and must stay whatever the host happens to know.
            if !is_in_order && next.is_some_and(|next| barriers.binary_search(next).is_ok()) {
                continue;
            }
            if [previous, barrier].iter().all(|&id| run.completion(id).polled)
                && run.waits_of(barrier).all(|target| target == previous)
                && follows(barrier, previous)
                && next.is_none_or(|&next| follows(next, barrier))
            {
                self.0.insert(barrier, self.0.get(&previous).copied().unwrap_or(previous));
            }
        }
        if self.0.len() > before {
            entries.retain(|id| !self.0.contains_key(id));
        }
    }

    /// Hands what waits for the barriers on to their commands.
    pub fn finish(self, run: &mut Run) {
        run.waits.retain_mut(|(waiter, target)| {
            *target = self.0.get(target).copied().unwrap_or(*target);
            !self.0.contains_key(waiter)
        });
        for (barrier, command) in self.0 {
            let marker = run.completion_mut(barrier);
            let (awaited, known_from) = (std::mem::take(&mut marker.awaited), marker.known_from);
            let completion = run.completion_mut(command);
            (completion.awaited, completion.known_from) =
                (completion.awaited || awaited, completion.known_from.min(known_from));
        }
    }
}
