//! Records a call's stack as addresses within files. The reader turns them into names.

use std::hash::BuildHasher;
use std::ops::ControlFlow;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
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
        let path = mapped_file(image).unwrap_or_else(|| image.path().into());
        let modified = path.metadata().map_or(0, |file| file.mtime());
        session::note(Note::Image { id, path: path.to_string_lossy().into(), modified });
    }
    id
}

/// The program has no name as an image, and `/proc/self/exe` is the dynamic linker if that was asked to start it.
fn mapped_file(image: &Image) -> Option<PathBuf> {
    let start = format!("{:x}-", image.extent().start);
    let mut mappings = std::fs::read_dir("/proc/self/map_files").ok()?.flatten();
    mappings
        .find(|mapping| mapping.file_name().to_string_lossy().starts_with(&start))?
        .path()
        .read_link()
        .ok()
}
