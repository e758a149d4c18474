//! Habits that are allowed and cost time.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde_json::json;
use zetrace_present::units;
use zetrace_timeline::device::{Action, Order};
use zetrace_timeline::kernels::{Detail, Module};
use zetrace_timeline::{CallView, MemoryKind};

use super::finding::{Cases, Finding, Witness};

/// Fewer repetitions are no habit.
const OFTEN: u64 = 100;
/// Allocations come from a loop if at most one in so many of them is alive at once.
const LOOP_TURNOVER: u64 = 10;
/// "Every launch" is at least this percentage of them.
const NEARLY_ALL_PERCENT: u64 = 90;
const TINY_COPY_BYTES: u64 = 1024;

/// Calls, with the time inside them.
#[derive(Default)]
struct Cost {
    cases: Cases,
    nanos: u64,
}

impl Cost {
    fn add(&mut self, call: &CallView, witness: Witness) {
        self.cases.add(|| witness.of(call));
        self.nanos = self.nanos.saturating_add(call.end.map_or(0, |end| end.0.saturating_sub(call.start.0)));
    }

    fn finding(self, kind: &'static str, message: String, remedy: &str) -> Finding {
        let notes = vec![format!("these calls took {}; {remedy}", units::duration(self.nanos as f64))];
        Finding { notes, ..Finding::advice(kind, message, self.cases, json!({"total_ns": self.nanos})) }
    }
}

#[derive(Default)]
struct Turnover {
    cost: Cost,
    live: u64,
    most_live: u64,
}

#[derive(Default)]
pub(super) struct Advice {
    /// By the code's hash and all else that a build depends on.
    builds: BTreeMap<(u128, String), Cost>,
    allocations: BTreeMap<MemoryKind, Turnover>,
    launches: u64,
    /// Each thread's launches since its last wait.
    unawaited: FxHashMap<u32, u64>,
    lone_waits: Cost,
    tiny_copies: Cases,
    /// By kernel and bytes.
    spills: BTreeMap<(String, u32), Cases>,
}

impl Advice {
    #[inline]
    pub fn track(&mut self, call: &CallView, witness: Witness) {
        match call.detail {
            Some(Detail::Module(module)) => _ = self.built(module, call, witness),
            Some(Detail::Kernel(kernel)) => {
                if let Some(bytes @ 1..) = kernel.found.properties.map(|properties| properties.spill_bytes) {
                    self.spills
                        .entry((kernel.short_name.clone(), bytes))
                        .or_default()
                        .add(|| witness.of(call));
                }
            }
            _ => {}
        }
        for (allocation, freed) in call.objects.changed_allocations() {
            let turnover = self.allocations.entry(allocation.kind).or_default();
            if *freed {
                turnover.live = turnover.live.saturating_sub(1);
            } else {
                turnover.cost.add(call, witness);
                turnover.live += 1;
                turnover.most_live = turnover.most_live.max(turnover.live);
            }
        }
        for order in call.orders {
            let Order::Run(_, work) = order else { continue };
            match work.action {
                Action::Launch(_) | Action::Launches(_) => {
                    self.launches += 1;
                    *self.unawaited.entry(call.thread.tid).or_default() += 1;
                }
                Action::Transfer { source: Some(_), bytes: Some(..=TINY_COPY_BYTES), .. } => {
                    self.tiny_copies.add(|| witness.of(call));
                }
                _ => {}
            }
        }
        if call.function.name.ends_with("Synchronize")
            && call.succeeded()
            && self.unawaited.remove(&call.thread.tid) == Some(1)
        {
            self.lone_waits.add(call, witness);
        }
    }

    fn built(&mut self, module: &Module, call: &CallView, witness: Witness) -> Option<()> {
        let place = module.object.and(Some(["hContext", "hDevice"].map(|name| call.object(name))))?;
        let inputs = format!("{place:?} {:?} {:?}", module.flags, module.found.constants);
        self.builds.entry((module.found.hash?, inputs)).or_default().add(call, witness);
        Some(())
    }

    pub fn finish(self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for ((hash, _), cost) in self.builds.into_iter().filter(|(_, cost)| cost.cases.count > 1) {
            let message =
                format!("the module {hash:032x} was built {} with the same settings", cost.cases.times());
            findings.push(cost.finding("repeated_build", message, "build it once and keep it"));
        }
        for Turnover { cost, most_live, .. } in self.allocations.into_values() {
            if let Some(first) = cost.cases.calls.first()
                && cost.cases.count >= OFTEN.max(most_live * LOOP_TURNOVER)
            {
                let (function, times) = (first.function, cost.cases.times());
                let message =
                    format!("{function} was called {times}, with at most {most_live} alive at once");
                findings.push(cost.finding("allocation_in_loop", message, "reuse the memory, or use a pool"));
            }
        }
        let waits = self.lone_waits.cases.count;
        if waits >= OFTEN.max(self.launches * NEARLY_ALL_PERCENT / 100) {
            let [waits, launches] = [waits, self.launches].map(units::count);
            let message = format!("the host waited after {waits} of {launches} launches");
            findings.push(self.lone_waits.finding(
                "wait_after_launch",
                message,
                "submit several before waiting",
            ));
        }
        if self.tiny_copies.count >= OFTEN {
            let (count, size) = (units::count(self.tiny_copies.count), units::bytes(TINY_COPY_BYTES));
            let message =
                format!("{count} copies moved at most {size} each; fewer and larger ones are faster");
            findings.push(Finding::advice("tiny_copies", message, self.tiny_copies, json!({})));
        }
        findings.extend(self.spills.into_iter().map(|((kernel, bytes), cases)| {
            let message = format!("the kernel {kernel} spills {} of registers", units::bytes(bytes.into()));
            Finding::advice("register_spill", message, cases, json!({"kernel": kernel, "bytes": bytes}))
        }));
        findings
    }
}
