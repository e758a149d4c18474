//! Records a call's stack as addresses within files. The reader turns them into names.

use std::hash::BuildHasher;
use std::ops::ControlFlow;
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use ddi_tables::FunctionId;
use rustc_hash::FxBuildHasher;
use zetrace_recording::write::discreetly;
use zetrace_recording::{Fact, Frame, Note};

use crate::install::Image;
use crate::session;
use crate::thread::Thread;

const REMEMBERED_IMAGES: usize = 256;

/// Images that the recording knows. One that is forgotten here costs only a second look at its file.
static NOTED: [AtomicU32; REMEMBERED_IMAGES] = [const { AtomicU32::new(0) }; REMEMBERED_IMAGES];

pub(super) fn record(thread: &mut Thread, function: FunctionId) {
    discreetly(|| thread.stream.fact(&Fact::Backtrace(function, frames())));
}

fn frames() -> Box<[Frame]> {
    let mut frames = Vec::new();
    crate::frames::walk(&mut |address| {
        frames.push(match Image::containing(address as _) {
            Some(image) => Frame { image: note(&image), address: (address - image.base()) as u64 },
            None => Frame { image: 0, address: address as u64 },
        });
        ControlFlow::Continue(())
    });
    frames.into()
}

/// The image's id, which the recording knows when this returns.
fn note(image: &Image) -> u32 {
    let hash = FxBuildHasher.hash_one(image.name());
    let id = (hash as u32).max(1);
    if NOTED[(hash >> u32::BITS) as usize % REMEMBERED_IMAGES].swap(id, Relaxed) != id {
        let path =
            if image.name().is_empty() { std::env::current_exe() } else { image.path().canonicalize() };
        let path = path.unwrap_or_else(|_| image.path().into());
        let modified = path.metadata().map_or(0, |file| file.mtime());
        session::note(Note::Image { id, path: path.to_string_lossy().into(), modified });
    }
    id
}
