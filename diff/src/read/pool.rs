//! Tells whether a run's memory came from a pool whose blocks are handed out by chance.
//!
//! SYCL's runtime serves allocations from a pool, which Level Zero sees only when it grows. A block that a host task
//! frees comes back whenever that task's thread has seen its commands finish, so which block the next allocation gets
//! is a race.

use zetrace_timeline::CallView;

use super::effect::Effect;

/// The starts of the names of the libraries that keep SYCL's pool.
const POOLING_LIBRARIES: [&str; 3] = ["libumf.", "libur_adapter_level_zero", "libpi_level_zero."];

#[derive(Default)]
pub struct Pool {
    /// The first thread for which the pool grew.
    user: Option<u32>,
    pub is_raced: bool,
}

impl Pool {
    #[inline]
    pub fn track(&mut self, call: &CallView, effect: Effect) {
        match (effect, self.user) {
            (Effect::Allocates, None) => {
                let pools = |file: &str| POOLING_LIBRARIES.iter().any(|library| file.starts_with(library));
                self.user = call.caller().is_some_and(pools).then_some(call.thread.tid);
            }
            (Effect::Allocates | Effect::Waits | Effect::Polls, Some(user)) => {
                self.is_raced |= call.thread.tid != user;
            }
            _ => {}
        }
    }
}
