//! Whether pending commands use an event, a list or memory, and whether it still lives.
//!
//! The counts change only under the driver's lock; they are atomic so that commands can share them.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use crate::refusal::{Outcome, Refusal};

#[derive(Clone)]
pub struct Usage(Arc<Shared>);

struct Shared {
    kind: &'static str,
    /// The handle or the address.
    value: u64,
    holds: AtomicUsize,
    ended: AtomicBool,
}

/// One pending command's use.
pub struct Hold(Usage);

impl Usage {
    pub fn new(kind: &'static str, value: u64) -> Self {
        Self(Arc::new(Shared { kind, value, holds: AtomicUsize::new(0), ended: AtomicBool::new(false) }))
    }

    pub fn is_busy(&self) -> bool {
        self.0.holds.load(Relaxed) > 0
    }

    pub fn end(&self) {
        self.0.ended.store(true, Relaxed);
    }

    pub fn check_alive(&self) -> Outcome {
        if self.0.ended.load(Relaxed) {
            return Err(Refusal::invalid(format!("a submitted command uses {self}, which was destroyed")));
        }
        Ok(())
    }

    pub fn hold(&self) -> Hold {
        self.0.holds.fetch_add(1, Relaxed);
        Hold(self.clone())
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.0.holds.fetch_sub(1, Relaxed);
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {:#x}", self.0.kind, self.0.value)
    }
}
