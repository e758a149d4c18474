//! Puts the layer between a loader and its drivers.
//!
//! The loader has no list of layers, only a fixed slot for its validation layer. The preload shows us each
//! loader before it initialises, and we redirect four of that loader's imports ([`imports`]) so that it
//! takes us for that layer. The environment is never changed, so the program and its children see only what
//! the user set.
//!
//! This code runs inside the dynamic linker. It must not call the dynamic linker while it holds a lock.

mod image;
mod imports;
mod loader;
mod tables;

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use zetrace_settings::report::Step;
use zetrace_settings::{Layers, Settings};

use crate::{report, say, session};
pub(crate) use image::Image;

const TOO_LATE: &str = "a static loader initialised Level Zero unseen; build the program without -pg, and set \
                        ZE_ENABLE_LAYERS before it starts";

// A layer that was asked for stays on, so a program may drop the variable to spare its children.
static TRACE: AtomicBool = AtomicBool::new(false);
static VALIDATION: AtomicBool = AtomicBool::new(false);

/// The preload's way in. It calls with null before `main`, and with an address in each loader that it sees.
/// Until a loader is `constructed`, none of its functions may be called.
#[unsafe(no_mangle)]
extern "C" fn zetrace_activate(in_loader: *const c_void, constructed: bool) {
    static STARTED: Once = Once::new();
    static WARNED: Once = Once::new();
    contain(|| {
        let (layers, problem) = Layers::from_env();
        VALIDATION.fetch_or(layers.validation, Relaxed);
        if layers.trace {
            STARTED.call_once(|| {
                report::start();
                let settings = Settings::from_env().0;
                if !settings.ranks.contains(settings.rank) {
                    return report::step(Step::Spared, "");
                }
                TRACE.store(true, Relaxed);
                session::start();
            });
        }
        // Shells and other bystanders inherit the list too. Only a user of Level Zero warns about it.
        let Some(image) = Image::containing(in_loader) else { return };
        if let Some(problem) = problem {
            WARNED.call_once(|| say::line(format_args!("{problem}")));
        }
        if TRACE.load(Relaxed) || VALIDATION.load(Relaxed) {
            report::step(Step::LoaderMapped, image.path());
            match imports::redirect(&image) {
                Ok(true) if constructed && loader::is_initialised(&image) => give_up(TOO_LATE),
                Ok(_) => {}
                Err(error) => give_up(&format!("cannot attach to the loader {:?}: {error}", image.path())),
            }
        }
    });
}

fn give_up(reason: &str) {
    say::line(format_args!("not tracing: {reason}"));
    report::failure(reason);
}

/// Keeps a panic from crossing into the loader.
fn contain<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}
