//! The way of every call: scripted faults, the driver's lock, the handler, the log.

use std::ops::{Deref, DerefMut};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{mem, thread};

use ddi_tables::{FunctionId, SCHEMA};
use level_zero_sys::*;
use serde_json::{Value, json};

use crate::abi::process;
use crate::faults::Action;
use crate::model::Driver;
use crate::refusal::{Outcome, Refusal, ensure};
use crate::settings::{Settings, settings};

/// The timeout that never ends.
pub const FOREVER: u64 = u64::MAX;

static PROGRESS: Condvar = Condvar::new();

/// A hold on the driver's lock, which can be given up for a while.
pub struct Locked(Option<MutexGuard<'static, Driver>>);

impl Locked {
    pub fn new(settings: &'static Settings) -> Self {
        static DRIVER: OnceLock<Mutex<Driver>> = OnceLock::new();
        let driver = DRIVER.get_or_init(|| Mutex::new(Driver::new(settings)));
        Self(Some(driver.lock().unwrap_or_else(PoisonError::into_inner)))
    }

    pub fn unlocked<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let settings = self.settings;
        self.0 = None;
        let result = work();
        *self = Self::new(settings);
        result
    }

    /// Makes each thread in [`Self::wait`] look again.
    pub fn wake_hosts(&self) {
        if self.waiting_hosts > 0 {
            PROGRESS.notify_all();
        }
    }

    /// Blocks until the condition holds, the time is up or the device is lost.
    pub fn wait(&mut self, timeout_ns: u64, done: impl Fn(&Driver) -> bool) -> Outcome {
        let mut began = None;
        loop {
            self.check_device()?;
            if done(self) {
                return Ok(());
            }
            let waited = began.get_or_insert_with(Instant::now).elapsed();
            let left = Duration::from_nanos(timeout_ns).saturating_sub(waited);
            ensure(!left.is_zero(), ZE_RESULT_NOT_READY)?;
            self.waiting_hosts += 1;
            self.0 = (self.0.take())
                .map(|guard| PROGRESS.wait_timeout(guard, left).unwrap_or_else(PoisonError::into_inner).0);
            self.waiting_hosts -= 1;
        }
    }
}

impl Deref for Locked {
    type Target = Driver;

    fn deref(&self) -> &Driver {
        self.0.as_ref().expect("the lock is held outside `unlocked` and `wait`")
    }
}

impl DerefMut for Locked {
    fn deref_mut(&mut self) -> &mut Driver {
        self.0.as_mut().expect("the lock is held outside `unlocked` and `wait`")
    }
}

pub fn function_name(function: FunctionId) -> &'static str {
    SCHEMA.functions[function.index()].name
}

/// Runs one call. `arguments` is evaluated only for the log. No panic leaves this function.
pub fn dispatch<T>(
    function: FunctionId,
    arguments: impl Fn() -> Value,
    handler: impl FnOnce(&mut Locked) -> Outcome<T>,
) -> Result<T, ze_result_t> {
    let logged = || {
        let settings = settings().ok_or(ZE_RESULT_ERROR_UNINITIALIZED)?;
        let log = settings.log.as_ref().filter(|log| log.calls).map(|log| (log, process::now_ns()));
        let log_call = |result: Option<ze_result_t>| {
            let Some((log, start_ns)) = log else { return };
            let fields = json!({
                "function": function_name(function), "args": arguments(), "result": result,
                "thread": process::thread_id(), "start_ns": start_ns, "end_ns": process::now_ns(),
            });
            log.write("call", fields);
        };
        let outcome = inject(settings, function, || log_call(None)).and_then(|()| {
            let mut driver = Locked::new(settings);
            let outcome = handler(&mut driver);
            for rule in mem::take(&mut driver.tolerated) {
                log_misuse(settings, function, &rule);
            }
            outcome
        });
        if let Err(Refusal { misuse: Some(rule), .. }) = &outcome {
            log_misuse(settings, function, rule);
        }
        let outcome = outcome.map_err(|refusal| refusal.result);
        log_call(Some(outcome.as_ref().err().copied().unwrap_or(ZE_RESULT_SUCCESS)));
        outcome
    };
    catch_unwind(AssertUnwindSafe(logged)).unwrap_or(Err(ZE_RESULT_ERROR_UNKNOWN))
}

/// Applies the scripted faults. `last_words` runs before one from which the call does not return.
fn inject(settings: &'static Settings, function: FunctionId, last_words: impl Fn()) -> Outcome {
    if process::is_torn_down() {
        last_words();
        log_misuse(settings, function, "called after the driver's teardown");
        eprintln!("software driver: {} was called after teardown", function_name(function));
        std::process::abort();
    }
    for action in settings.faults.actions(function) {
        match action {
            Action::Return(result) => return Err(result.into()),
            Action::Delay(time) => thread::sleep(time),
            Action::Crash => {
                last_words();
                process::crash();
            }
            Action::Hang => {
                last_words();
                loop {
                    thread::park();
                }
            }
            Action::LoseDevice => {
                let mut driver = Locked::new(settings);
                driver.lost = true;
                driver.wake_hosts();
                return driver.check_device();
            }
        }
    }
    Ok(())
}

fn log_misuse(settings: &Settings, function: FunctionId, rule: &str) {
    if let Some(log) = &settings.log {
        let thread = process::thread_id();
        log.write(
            "misuse",
            json!({ "function": function_name(function), "message": rule, "thread": thread }),
        );
    }
}
