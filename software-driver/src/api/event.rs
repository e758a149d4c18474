//! Events: making them, the host's use of them, their timestamps, and the commands that act on them.

use std::sync::PoisonError;

use ddi_tables::ids;
use level_zero_sys::*;

use super::pool::TIMESTAMP_FLAGS;
use crate::abi::pointers::{Address, In, Out};
use crate::abi::process::now_ns;
use crate::call::Locked;
use crate::faults::Quirk;
use crate::model::Context;
use crate::model::command::Work;
use crate::model::device::Device;
use crate::model::event::{Event, Pool, Signal};
use crate::model::list::List;
use crate::model::objects::Handle;
use crate::model::usage::Usage;
use crate::refusal::{Outcome, Refusal, ensure, require};

const LIST_KINDS: u32 = ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE | ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE;
const COUNTER_TIMESTAMPS: u32 =
    ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP | ZE_EVENT_COUNTER_BASED_FLAG_HOST_TIMESTAMP;
const RESULT_BYTES: usize = size_of::<ze_kernel_timestamp_result_t>();

/// A counter-based event, which is complete until a command is given it.
fn new_event(counter_flags: u32, has_timestamps: bool, signal_scope: u32, wait_scope: u32) -> Event {
    let signal = Signal::flag();
    signal.state().set_by_host(0);
    let pool = Handle::NULL;
    Event {
        signal,
        pool,
        has_timestamps,
        counter_flags,
        signal_scope,
        wait_scope,
        usage: None,
        captured: None,
    }
}

pub fn create(
    driver: &mut Locked,
    pool: Handle<Pool>,
    desc: In<ze_event_desc_t>,
    out: Out<Handle<Event>>,
) -> Outcome {
    let (desc, Pool { flags, count, counter_flags, signals, .. }) = (desc.get()?, driver.objects.get(pool)?);
    require(desc.index < *count, "the index is outside the pool")?;
    let mut event =
        Event { pool, ..new_event(*counter_flags, flags & TIMESTAMP_FLAGS != 0, desc.signal, desc.wait) };
    if flags & ZE_EVENT_POOL_FLAG_IPC != 0 {
        let mut signals = signals.lock().unwrap_or_else(PoisonError::into_inner);
        event.signal = signals.entry(desc.index).or_insert_with(Signal::flag).clone();
    } else if !event.is_counter_based() {
        event.signal = Signal::flag();
    }
    out.set_with(|| {
        let handle = driver.objects.insert_child(pool, event)?;
        let event = driver.objects.get_mut(handle)?;
        event.usage = (!event.is_counter_based()).then(|| Usage::new("event", handle.raw()));
        Ok(handle)
    })
}

/// `zex_counter_based_event_desc_t` has the same layout and the same flags.
pub fn create_counter_based(
    driver: &mut Locked,
    context: Handle<Context>,
    device: Handle<Device>,
    desc: In<ze_event_counter_based_desc_t>,
    out: Out<Handle<Event>>,
) -> Outcome {
    driver.objects.get(device)?;
    let default = (
        LIST_KINDS | ZE_EVENT_COUNTER_BASED_FLAG_HOST_VISIBLE,
        ZE_EVENT_SCOPE_FLAG_HOST,
        ZE_EVENT_SCOPE_FLAG_DEVICE,
    );
    let (mut flags, signal, wait) =
        desc.optional().map_or(default, |desc| (desc.flags, desc.signal, desc.wait));
    if flags & LIST_KINDS == 0 {
        flags |= ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE;
    }
    let exclusive = flags & (COUNTER_TIMESTAMPS | ZE_EVENT_COUNTER_BASED_FLAG_IPC);
    ensure(exclusive.count_ones() <= 1, ZE_RESULT_ERROR_INVALID_ARGUMENT)?;
    let event = new_event(flags, flags & COUNTER_TIMESTAMPS != 0, signal, wait);
    out.set_with(|| driver.objects.insert_child(context, event))
}

pub fn destroy(driver: &mut Locked, event: Handle<Event>) -> Outcome {
    if let Some(usage) = driver.objects.get(event)?.usage.clone() {
        driver.release(&usage)?;
    }
    driver.destroy(event).map(drop)
}

/// The signal of an event that the host may set and reset.
fn flag_of(driver: &Locked, handle: Handle<Event>) -> Outcome<Signal> {
    let event = driver.objects.get(handle)?;
    if event.is_counter_based() {
        return Err(Refusal::misuse(
            ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
            format!("{handle} is counter-based"),
        ));
    }
    Ok(event.signal.clone())
}

pub fn signal(driver: &mut Locked, event: Handle<Event>) -> Outcome {
    flag_of(driver, event)?.state().set_by_host(now_ns());
    driver.streams.wake_waiting();
    driver.wake_hosts();
    Ok(())
}

pub fn reset(driver: &mut Locked, event: Handle<Event>) -> Outcome {
    let signal = flag_of(driver, event)?;
    if signal.state().is_pending() {
        driver.in_use(format!("a pending command will signal {event}"))?;
    }
    signal.state().reset(driver.has_quirk(Quirk::StaleTimestamps));
    Ok(())
}

pub fn synchronize(driver: &mut Locked, event: Handle<Event>, timeout_ns: u64) -> Outcome {
    ensure(driver.objects.get(event)?.captured.is_none(), ZE_RESULT_ERROR_GRAPH_CAPTURE_UNSUPPORTED)?;
    wait(driver, event, timeout_ns)
}

pub fn status(driver: &mut Locked, event: Handle<Event>) -> Outcome {
    wait(driver, event, 0)
}

fn wait(driver: &mut Locked, event: Handle<Event>, timeout_ns: u64) -> Outcome {
    let wait = driver.objects.get(event)?.signal.wait();
    driver.wait(timeout_ns, |_| wait.has_ended())
}

fn check_timestamps(event: Handle<Event>, has_timestamps: bool) -> Outcome {
    if has_timestamps {
        return Ok(());
    }
    Err(Refusal::misuse(ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT, format!("{event} has no timestamps")))
}

/// The timestamps of a signalled event, in ticks and on the host's clock.
fn read_timestamps(
    driver: &Locked,
    event: Handle<Event>,
) -> Outcome<(ze_kernel_timestamp_result_t, [u64; 2])> {
    driver.check_device()?;
    let Event { signal, has_timestamps, .. } = driver.objects.get(event)?;
    check_timestamps(event, *has_timestamps)?;
    let is_signalled = signal.wait().has_ended();
    let state = signal.state();
    ensure(is_signalled || state.is_stale, ZE_RESULT_NOT_READY)?;
    let ticks = ze_kernel_timestamp_data_t { kernelStart: state.ticks[0], kernelEnd: state.ticks[1] };
    Ok((ze_kernel_timestamp_result_t { global: ticks, context: ticks }, state.span_ns))
}

pub fn timestamp(
    driver: &mut Locked,
    event: Handle<Event>,
    out: Out<ze_kernel_timestamp_result_t>,
) -> Outcome {
    out.set(read_timestamps(driver, event)?.0)
}

pub fn tile_timestamps(
    driver: &mut Locked,
    event: Handle<Event>,
    device: Handle<Device>,
    count: Out<u32>,
    out: Out<ze_kernel_timestamp_result_t>,
) -> Outcome {
    driver.objects.get(device)?;
    out.enumerate(&count, &[read_timestamps(driver, event)?.0])
}

pub fn mapped_timestamps(
    driver: &mut Locked,
    event: Handle<Event>,
    device: Handle<Device>,
    count: Out<u32>,
    out: Out<ze_event_query_kernel_timestamps_results_ext_properties_t>,
) -> Outcome {
    driver.objects.get(device)?;
    let (ticks, [start_ns, end_ns]) = read_timestamps(driver, event)?;
    if count.input().get()? > 0 && !out.is_null() {
        let span = ze_synchronized_timestamp_data_ext_t { kernelStart: start_ns, kernelEnd: end_ns };
        let mapped = ze_synchronized_timestamp_result_ext_t { global: span, context: span };
        out.follow(|results| results.pKernelTimestampsBuffer)?.set_if_wanted(ticks)?;
        out.follow(|results| results.pSynchronizedTimestampsBuffer)?.set_if_wanted(mapped)?;
    }
    count.set(1)
}

pub fn pool(driver: &mut Locked, event: Handle<Event>, out: Out<Handle<Pool>>) -> Outcome {
    out.set(driver.objects.get(event)?.pool)
}

pub fn signal_scope(driver: &mut Locked, event: Handle<Event>, out: Out<u32>) -> Outcome {
    out.set(driver.objects.get(event)?.signal_scope)
}

pub fn wait_scope(driver: &mut Locked, event: Handle<Event>, out: Out<u32>) -> Outcome {
    out.set(driver.objects.get(event)?.wait_scope)
}

pub fn counter_flags(driver: &mut Locked, event: Handle<Event>, out: Out<u32>) -> Outcome {
    out.set(driver.objects.get(event)?.counter_flags)
}

pub fn append_signal(driver: &mut Locked, list: Handle<List>, event: Handle<Event>) -> Outcome {
    driver.objects.get(event)?;
    driver.append(ids::zeCommandListAppendSignalEvent, list, Work::Signal, event, &[])
}

pub fn append_wait(
    driver: &mut Locked,
    list: Handle<List>,
    count: u32,
    events: In<Handle<Event>>,
) -> Outcome {
    let events = events.list(count as usize)?;
    driver.append(ids::zeCommandListAppendWaitOnEvents, list, Work::Wait, Handle::NULL, &events)
}

pub fn append_reset(driver: &mut Locked, list: Handle<List>, event: Handle<Event>) -> Outcome {
    let binding = driver.bind(event)?;
    require(!binding.is_counter_based(), "a counter-based event cannot be reset")?;
    driver.append(ids::zeCommandListAppendEventReset, list, Work::Reset(binding), Handle::NULL, &[])
}

/// It waits for its wait list only. An event that is not yet signalled gives whatever it holds.
pub fn query_timestamps(
    driver: &mut Locked,
    count: u32,
    events: In<Handle<Event>>,
    to: Address,
    offsets: In<usize>,
) -> Outcome<Work> {
    let events = driver.bind_all(&events.list(count as usize)?)?;
    events.iter().try_for_each(|binding| check_timestamps(binding.event, binding.has_timestamps))?;
    let offset = |index| offsets.at(index).unwrap_or(index * RESULT_BYTES);
    let events: Vec<_> =
        events.into_iter().enumerate().map(|(index, event)| (event, offset(index))).collect();
    let reach = events.iter().map(|(_, offset)| offset.saturating_add(RESULT_BYTES)).max().unwrap_or(0);
    Ok(Work::QueryTimestamps { to: driver.memory.buffer(to, reach)?, events })
}
