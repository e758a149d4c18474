//! Handles and addresses that are used after the call that ended their life had returned.

use std::collections::{BTreeMap, VecDeque};

use ddi_tables::Role;
use rustc_hash::FxHashMap;
use serde_json::json;
use zetrace_recording::Nanos;
use zetrace_timeline::device::{Action, Order};
use zetrace_timeline::kernels::{Argument, Detail, Launch};
use zetrace_timeline::show::Scalar;
use zetrace_timeline::{Allocation, CallView, Change, MemoryKind, ObjectName, Pointer};

use super::finding::{Cases, Evidence, Finding, Witness};
use super::name_of;

/// The ending calls of so many objects are kept, and of as many allocations.
const ENDINGS_KEPT: usize = 1 << 16;
/// A failed build returns one, unseen, perhaps with the value of an earlier one.
const BUILD_LOG: &str = "build_log";

struct Freed {
    allocation: Allocation,
    at: Nanos,
    by: Evidence,
}

/// What makes misuses alike: their kind, their two functions, and the kernel and its argument.
type Key = (&'static str, &'static str, &'static str, Option<(String, usize)>);

struct Misuse {
    object: ObjectName,
    /// The ending call, and the first that misused it.
    calls: [Evidence; 2],
    count: u64,
    was_refused: bool,
}

#[derive(Default)]
pub(super) struct Stale {
    destroyed: FxHashMap<ObjectName, Evidence>,
    oldest_first: VecDeque<ObjectName>,
    /// By first address, until that memory is given out again.
    freed: BTreeMap<u64, Freed>,
    found: BTreeMap<Key, Misuse>,
}

impl Stale {
    #[inline]
    pub fn track(&mut self, call: &CallView, witness: Witness) {
        for &(object, change) in call.objects.changed() {
            match change {
                Change::Destroyed if object.stem != BUILD_LOG => self.remember(object, witness.of(call)),
                Change::Stale => _ = self.handle_used(object, call, witness),
                _ => {}
            }
        }
        if !self.freed.is_empty() {
            self.addresses_used(call, witness);
        }
        for &(allocation, freed) in call.objects.changed_allocations() {
            if !freed {
                self.given_out(&allocation);
            } else if allocation.kind != MemoryKind::Imported && frees(call) {
                if self.freed.len() == ENDINGS_KEPT {
                    self.freed.pop_first();
                }
                let at = call.end.unwrap_or(call.start);
                self.freed.insert(allocation.base, Freed { allocation, at, by: witness.of(call) });
            }
        }
    }

    fn remember(&mut self, object: ObjectName, by: Evidence) {
        if self.oldest_first.len() == ENDINGS_KEPT {
            self.oldest_first.pop_front().and_then(|oldest| self.destroyed.remove(&oldest));
        }
        self.oldest_first.push_back(object);
        self.destroyed.insert(object, by);
    }

    fn given_out(&mut self, allocation: &Allocation) {
        let last = allocation.base.saturating_add(allocation.bytes.saturating_sub(1));
        while let Some((&base, old)) = self.freed.range(..=last).next_back()
            && base.saturating_add(old.allocation.bytes.max(1)) > allocation.base
        {
            self.freed.remove(&base);
        }
    }

    fn handle_used(&mut self, object: ObjectName, call: &CallView, witness: Witness) -> Option<()> {
        let mut released = call.function.params.fields.iter().filter(|param| param.role == Role::Releases);
        let again = released.any(|param| call.object(param.name) == Some(object));
        let kind = if again { "double_destroy" } else { "use_after_destroy" };
        self.add(kind, object, self.destroyed.get(&object)?.clone(), None, call, witness);
        Some(())
    }

    fn addresses_used(&mut self, call: &CallView, witness: Witness) {
        if frees(call)
            && let Some((object, by)) = call.param("ptr").and_then(|ptr| self.freed_at(ptr.word()?, call))
        {
            self.add("double_destroy", object, by, None, call, witness);
        }
        for order in call.orders {
            let Order::Run(_, work) = order else { continue };
            match &work.action {
                Action::Launch(launch) => self.launched(launch, call, witness),
                Action::Launches(all) => all.iter().for_each(|launch| self.launched(launch, call, witness)),
                _ => {}
            }
        }
        if let Some(Detail::Launches(all)) = call.detail {
            all.iter().for_each(|launch| self.launched(launch, call, witness));
        }
    }

    fn launched(&mut self, launch: &Launch, call: &CallView, witness: Witness) {
        for (index, argument) in launch.arguments.iter().flatten().enumerate() {
            let address = match *argument {
                Argument::Scalar(Scalar::Pointer(Pointer::Into(allocation, offset))) => {
                    allocation.base + offset
                }
                Argument::Scalar(Scalar::Pointer(Pointer::Other(address))) => address,
                _ => continue,
            };
            if let Some((object, by)) = self.freed_at(address, call) {
                self.add(
                    "freed_pointer",
                    object,
                    by,
                    Some((launch.kernel.name.clone(), index)),
                    call,
                    witness,
                );
            }
        }
    }

    /// The allocation that had an address and was freed before `call`, and the call that freed it.
    fn freed_at(&self, address: u64, call: &CallView) -> Option<(ObjectName, Evidence)> {
        let (base, freed) = self.freed.range(..=address).next_back()?;
        (address - base < freed.allocation.bytes && freed.at <= call.start)
            .then(|| (name_of(&freed.allocation), freed.by.clone()))
    }

    fn add(
        &mut self,
        kind: &'static str,
        object: ObjectName,
        ended: Evidence,
        argument: Option<(String, usize)>,
        call: &CallView,
        witness: Witness,
    ) {
        let misuse =
            self.found.entry((kind, ended.function, call.function.name, argument)).or_insert_with(|| {
                Misuse { object, calls: [ended, witness.of(call)], count: 0, was_refused: false }
            });
        misuse.count += 1;
        misuse.was_refused |= !call.succeeded();
    }

    /// A recording that lacks calls may lack the one that gave a value out again, so there only a call that did
    /// not succeed counts.
    pub fn finish(self, has_all_calls: bool) -> impl Iterator<Item = Finding> {
        let certain = self.found.into_iter().filter(move |(_, misuse)| has_all_calls || misuse.was_refused);
        certain.map(|((kind, _, _, argument), Misuse { object, calls, count, .. })| {
            let [ended, used] = calls.each_ref().map(Evidence::who);
            let verb = if calls[0].function.contains("Free") { "freed" } else { "destroyed" };
            let mut details = json!({
                "object": object.to_string(),
                "destroyed_by": calls[0].library,
                "used_by": calls[1].library,
            });
            let then = match argument {
                Some((kernel, index)) => {
                    let then = format!("then given to the kernel {kernel} as argument {index}");
                    (details["kernel"], details["argument"]) = (kernel.into(), index.into());
                    then
                }
                None if kind == "double_destroy" => format!("again by {used}"),
                None => format!("then passed to {used}"),
            };
            let message = format!("{object} was {verb} by {ended}, and {then}");
            Finding::error(kind, message, Cases { count, calls: calls.into() }, details)
        })
    }
}

#[inline]
fn frees(call: &CallView) -> bool {
    matches!(call.function.name, "zeMemFree" | "zeMemFreeExt" | "zeVirtualMemFree")
}
