//! Collects the commands of a program that does not wait for them: while it is idle, and when it exits.

use std::ffi::c_void;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use zetrace_recording::write::{discreetly, now, spawn_quiet};

use super::Handle;
use super::lane::Feeder;
use super::tracker::{self, Tracker};
use crate::driver::own;
use crate::thread;

/// No finished command stays unread for much longer, which also tells which turn of a wrapping clock it ran in.
const SWEEP_EVERY: Duration = Duration::from_millis(50);

#[derive(Default)]
pub(super) struct Activity {
    /// How many calls are in the driver that feed or destroy a queue or a list.
    pub submitting: usize,
    last_sweep: Option<Instant>,
    started: bool,
    /// The driver may be torn down from here on, so it is called only when the program calls it.
    exiting: bool,
}

impl Tracker {
    /// Call it before work is given to an idle lane of a device.
    pub fn wake(&mut self, device: Handle) {
        self.sample_if_due(device);
        if !std::mem::replace(&mut self.activity.started, true) {
            let Some(tracker) = tracker::current() else { return };
            // Registered after the driver's own exit handlers, it runs before them.
            discreetly(|| crate::exit::register(before_driver_exits));
            // Without the thread, commands are still collected by later calls and at exit.
            _ = spawn_quiet("zetrace-device", || collect_while_idle(tracker));
        }
    }

    /// Says so once in each period.
    pub fn sweep_is_due(&mut self) -> bool {
        let now = Instant::now();
        let due = self.activity.last_sweep.is_none_or(|last| now - last >= SWEEP_EVERY);
        if due {
            self.activity.last_sweep = Some(now);
        }
        due
    }

    /// Records the facts outside any call.
    fn flush_alone(&mut self) {
        if !self.facts.is_empty() || !self.spent_hints.is_empty() {
            thread::current().with(|thread| {
                self.flush(&mut thread.stream);
                thread.stream.mark(now());
            });
        }
    }
}

/// Stops the collecting thread, which is not inside the driver when this returns.
pub(crate) fn stop() {
    if let Some(mut tracker) = tracker::existing().filter(|_| !thread::is_in_layer()).and_then(tracker::lock)
    {
        tracker.activity.exiting = true;
    }
}

fn collect_while_idle(tracker: &'static Mutex<Tracker>) {
    loop {
        std::thread::sleep(SWEEP_EVERY);
        let Some(mut tracker) = tracker::lock(tracker).filter(|tracker| !tracker.activity.exiting) else {
            return;
        };
        if !tracker.busy.is_empty() && tracker.sweep_is_due() {
            tracker.sweep();
            tracker.flush_alone();
            thread::hand_in();
        }
    }
}

extern "C" fn before_driver_exits(_: *mut c_void) {
    let collect = || {
        // A signal handler may have called `exit` while this thread held the lock.
        let mut tracker = tracker::existing().filter(|_| !thread::is_in_layer()).and_then(tracker::lock)?;
        if !tracker.activity.started || std::mem::replace(&mut tracker.activity.exiting, true) {
            return None;
        }
        tracker.sweep();
        let is_quiet = tracker.activity.submitting == 0;
        for (key, end) in tracker.busy_lanes(|_| is_quiet) {
            // SAFETY: a feeder is forgotten when it is destroyed, and nothing is being appended to it.
            let idle = unsafe {
                match tracker.lanes.get(key).map(|lane| lane.feeder) {
                    Some(Feeder::Queue(queue)) => own!(zeCommandQueueSynchronize(queue as _, 0)),
                    Some(Feeder::ImmediateList(list)) => own!(zeCommandListHostSynchronize(list as _, 0)),
                    _ => continue,
                }
            };
            if idle.is_ok() {
                tracker.seen_finished(key, end);
            }
        }
        tracker.sample_used();
        tracker.flush_alone();
        Some(())
    };
    _ = discreetly(|| std::panic::catch_unwind(collect));
}
