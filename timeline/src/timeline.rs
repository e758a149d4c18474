//! The one pass over a recording that every output is made from.

use std::mem::ManuallyDrop;

use ddi_tables::FunctionId;
use zetrace_recording::Nanos;
use zetrace_recording::read::{ClockLine, Recording};

use crate::call::RawCall;
use crate::device::{Command, Counter, Device, DeviceTotals, Executions, Flow};
use crate::kernels::Kernels;
use crate::{CallView, Objects};

/// Something that happened in the traced process.
pub enum Event<'a> {
    /// A call. They come in the order in which they returned, and those that never did come last.
    Call(CallView<'a>),
    /// A call that was filtered out, paused or dropped, and is recorded because it made, changed or ended something.
    /// It comes in order with the others, and is not to be shown or counted.
    Hidden(CallView<'a>),
    /// Without [`Wants::arguments`], most calls that only set an argument, ask, wait or reset come in this form.
    Minor {
        /// As [`CallView::sequence`].
        sequence: u64,
        /// Its function.
        function: FunctionId,
        /// Its start.
        start: Nanos,
        /// Its end.
        end: Nanos,
    },
    /// A range that the program marked has ended.
    Range(crate::UserRange),
    /// A device is used for the first time.
    Device(Device),
    /// A command's time has become known, or that it has none.
    Command(Command),
    /// Both ends of an arrow have become known.
    Flow(Flow),
    /// A counter has changed.
    Counter(Counter),
}

impl<'a> Event<'a> {
    #[inline]
    fn of(call: CallView<'a>) -> Self {
        if call.raw.call.is_hidden { Self::Hidden(call) } else { Self::Call(call) }
    }
}

/// The costly parts of a replay, which not every consumer needs.
#[derive(Clone, Copy, Debug)]
pub struct Wants {
    /// The arguments of launches, and of calls that only set an argument, ask, wait or reset.
    pub arguments: bool,
    /// [`Event::Flow`], and the counter of commands in flight. It needs `arguments`.
    pub flows: bool,
    /// [`CallView::orders`].
    pub orders: bool,
}

/// Whether a call matters to nothing but [`Wants::arguments`].
fn is_minor(function: &ddi_tables::Function) -> bool {
    const ENDINGS: [&str; 7] = [
        "SetArgumentValue",
        "SuggestGroupSize",
        "MemGetAllocProperties",
        "QueryStatus",
        "Synchronize",
        "HostReset",
        "Timestamp",
    ];
    !function.name.contains("Append") && ENDINGS.iter().any(|ending| function.name.ends_with(ending))
}

/// Gives each event of a recording to `visit`, until that fails.
pub fn replay<E>(
    recording: &Recording,
    visit: impl FnMut(&Event) -> Result<(), E>,
) -> Result<DeviceTotals, E> {
    replay_with(recording, Wants { arguments: true, flows: true, orders: false }, visit)
}

/// [`replay`], with a choice of what is worked out.
pub fn replay_with<E>(
    recording: &Recording,
    wants: Wants,
    visit: impl FnMut(&Event) -> Result<(), E>,
) -> Result<DeviceTotals, E> {
    replay_steps::<true, E>(recording, wants, visit)
}

/// [`replay`] with no word of the devices. Each call that launches has [`crate::kernels::Detail::Launches`].
pub fn replay_calls<E>(recording: &Recording, visit: impl FnMut(&Event) -> Result<(), E>) -> Result<(), E> {
    replay_steps::<false, E>(recording, Wants { arguments: true, flows: false, orders: false }, visit)
        .map(drop)
}

fn replay_steps<const DEVICES: bool, E>(
    recording: &Recording,
    wants: Wants,
    mut visit: impl FnMut(&Event) -> Result<(), E>,
) -> Result<DeviceTotals, E> {
    let (schema, clock) = (recording.schema(), recording.clock());
    let mut objects = Objects::new(schema);
    let mut kernels = Kernels::new(recording);
    (kernels.shows_all_launches, kernels.has_arguments) = (!DEVICES, wants.arguments);
    let mut executions = Executions::new(recording, wants);
    let skipped: Vec<bool> =
        schema.functions.iter().map(|function| !wants.arguments && is_minor(function)).collect();
    let mut line = ClockLine::default();
    let backtraces = crate::backtraces::Backtraces::new(recording);
    let (mut ranges, mut latest) = (crate::ranges::Ranges::default(), recording.last_sample());
    let mut calls = recording.calls().without_arguments_of(&skipped);
    let mut sequence = 0;
    loop {
        if !wants.arguments {
            calls.skim(
                #[inline(always)]
                |function, times| {
                    let [start, end] = times.map(|time| clock.nanos_near(time, &mut line));
                    latest = latest.max(end);
                    sequence += 1;
                    // It owns nothing, and without a call to drop it, it stays in registers.
                    visit(&ManuallyDrop::new(Event::Minor { sequence: sequence - 1, function, start, end }))
                },
            )?;
        }
        let Some(step) = calls.step() else { break };
        let now = clock.nanos_near(step.time, &mut line);
        latest = latest.max(now);
        if let Some(call) = step.call {
            let raw = RawCall { schema, call };
            let is_skipped = skipped[call.function.index()];
            if is_skipped {
                objects.pass_over()
            } else {
                objects.track(raw, &step)
            }
            let (function, start) = (raw.function(), clock.nanos_near(call.start, &mut line));
            let view = |detail, orders| CallView {
                sequence,
                thread: step.thread,
                function,
                start,
                end: call.returned.map(|_| now),
                objects: &objects,
                facts: step.facts,
                detail,
                orders,
                backtraces: &backtraces,
                raw,
            };
            let is_quiet = step.facts.is_empty()
                && !call.is_hidden
                && (is_skipped
                    || !(DEVICES && executions.heeds(raw, &objects)) && kernels.track_quietly(raw, &objects));
            if is_quiet {
                // Most calls are, and this way builds their view once, in place.
                visit(&Event::Call(view(None, &[])))?;
                sequence += 1;
                continue;
            }
            let plain = view(None, &[]);
            let detail = if is_skipped { None } else { kernels.track(&plain) };
            if DEVICES {
                executions.track((!is_skipped).then_some(&plain), step.facts, now, &kernels);
            }
            let detail = detail.or_else(|| executions.take_updates());
            visit(&Event::of(CallView { detail: detail.as_ref(), orders: &executions.orders, ..plain }))?;
            sequence += u64::from(!call.is_hidden);
        } else if DEVICES {
            executions.track(None, step.facts, now, &kernels);
            ranges.track(&step, now, &mut executions.events);
        }
        if !executions.events.is_empty() {
            executions.events.drain(..).try_for_each(|event| visit(&event))?;
        }
    }
    let totals = executions.finish();
    ranges.finish(latest, &mut executions.events);
    loop {
        executions.settle_some();
        if executions.events.is_empty() {
            return Ok(totals);
        }
        executions.events.drain(..).try_for_each(|event| visit(&event))?;
    }
}
