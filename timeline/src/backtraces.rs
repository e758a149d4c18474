//! Backtraces as text. The layer records addresses, and only a reader that has set a [`Symboliser`] opens the
//! program's files, so the export at a process's exit reads no debug information.

use std::cell::RefCell;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::rc::Rc;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use zetrace_recording::read::Recording;
use zetrace_recording::{Fact, Frame, Note};

use crate::CallView;
use crate::show::{Scalar, Visitor};

/// Describes the functions at an address of a file, an inlined one before its caller. Empty if it knows none.
pub type Symboliser = fn(&Path, u64) -> Vec<String>;

static SYMBOLISER: OnceLock<Symboliser> = OnceLock::new();

/// Has all backtraces of this process symbolised.
pub fn symbolise_with(symboliser: Symboliser) {
    SYMBOLISER.get_or_init(|| symboliser);
}

/// The frames of one recording.
pub(crate) struct Backtraces {
    /// The file of each image, and when that was last changed.
    images: FxHashMap<u32, (String, i64)>,
    described: RefCell<FxHashMap<Frame, Vec<Rc<str>>>>,
}

impl Backtraces {
    pub fn new(recording: &Recording) -> Self {
        let images = recording.notes().iter().filter_map(|note| match note {
            Note::Image { id, path, modified } => Some((*id, (path.clone(), *modified))),
            _ => None,
        });
        Self { images: images.collect(), described: RefCell::default() }
    }

    fn describe(&self, frame: Frame) -> Vec<Rc<str>> {
        let Some((path, modified)) = self.images.get(&frame.image) else {
            return vec![format!("{:#x}", frame.address).into()];
        };
        let path = Path::new(path);
        let place = format!("{}+{:#x}", path.file_name().unwrap_or_default().display(), frame.address);
        // Another build's symbols would be wrong ones.
        let is_same = || path.metadata().is_ok_and(|file| file.is_file() && file.mtime() == *modified);
        // A return address is the instruction after the call, which may be on the next line.
        let symbolise = |symboliser: &Symboliser| symboliser(path, frame.address.saturating_sub(1));
        match SYMBOLISER.get().filter(|_| is_same()).map(symbolise) {
            Some(functions) if !functions.is_empty() => {
                functions.iter().map(|function| format!("{function} ({place})").into()).collect()
            }
            _ => vec![place.into()],
        }
    }
}

impl CallView<'_> {
    /// Its backtrace, innermost frame first. Empty unless `ZETRACE_STACKS` asked for it.
    pub fn backtrace(&self) -> Vec<Rc<str>> {
        let mut lines = Vec::new();
        for fact in self.facts {
            if let Fact::Backtrace(function, frames) = fact
                && *function == self.raw.call.function
            {
                let mut described = self.backtraces.described.borrow_mut();
                for &frame in frames {
                    lines.extend_from_slice(
                        described.entry(frame).or_insert_with(|| self.backtraces.describe(frame)),
                    );
                }
            }
        }
        lines
    }

    /// Gives its backtrace to a visitor, if it has one.
    #[inline]
    pub fn show_backtrace(&self, visitor: &mut impl Visitor) {
        if self.facts.iter().any(|fact| matches!(fact, Fact::Backtrace(..))) {
            visitor.list("backtrace", self.backtrace(), |visitor, line| visitor.scalar(Scalar::text(&line)));
        }
    }
}
