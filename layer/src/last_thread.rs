//! A process whose main thread has called `pthread_exit` ends with its last thread. The layer's threads never end,
//! so one of them ends the process when only they are left.

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::OnceLock;
use std::time::Duration;

use zetrace_recording::write::spawn_quiet;

use crate::{session, tasks};

const LOOK_EVERY: Duration = Duration::from_millis(20);

/// Call it on the main thread, which in a forked child is the one that forked.
pub(crate) fn watch_main() {
    static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();
    // SAFETY: the key is written before it is used, and its value only has to be other than null.
    unsafe {
        let mut key = 0;
        let create = || (libc::pthread_key_create(&mut key, Some(on_main_end)) == 0).then_some(key);
        if let Some(key) = *KEY.get_or_init(create) {
            libc::pthread_setspecific(key, NonNull::dangling().as_ptr());
        }
    }
}

extern "C" fn on_main_end(_: *mut c_void) {
    _ = spawn_quiet("zetrace-last", || {
        // A list can miss a thread that starts while its parent ends, so one empty list is no proof.
        let is_alone = || tasks::others().map(|mut others| others.next().is_none());
        while let Ok(alone) = is_alone().and_then(|first| Ok(first && is_alone()?)) {
            if alone && session::existing_output().is_none() {
                return;
            }
            if alone {
                std::process::exit(0);
            }
            std::thread::sleep(LOOK_EVERY);
        }
    });
}
