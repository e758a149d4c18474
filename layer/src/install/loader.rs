//! What we know of each loader that took the layer: its version, and which slots of its tables are ours to
//! touch. Each function that it exports is either traced or named in the recording as untraced.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_void};
use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::{fmt, ptr};

use ddi_tables::{SCHEMA, TABLES};
use zetrace_recording::Note;

use super::give_up;
use super::image::Image;
use super::tables::GETTER_SUFFIX;
use crate::{kernels, session};

/// Before this, tables changed in the middle.
const OLDEST: Version = Version([1, 6, 0]);
/// These loaders shuffled the slots of [`REORDERED_TABLES`].
const REORDERING: RangeInclusive<Version> = Version([1, 18, 0])..=Version([1, 18, 3]);
const REORDERED_TABLES: [&CStr; 5] = [
    c"zeGetCommandListExpProcAddrTable",
    c"zesGetDeviceExpProcAddrTable",
    c"zesGetVFManagementExpProcAddrTable",
    c"zetGetMetricExpProcAddrTable",
    c"zetGetMetricGroupExpProcAddrTable",
];
/// Unlike the public function, this one works while the loader initialises.
const VERSION_QUERY: &str = "zelLoaderGetVersionsInternal";

/// Never shrinks. A loader that is closed and opened again gets a new entry, which hides the old one.
static LOADERS: Mutex<Vec<&'static Loader>> = Mutex::new(Vec::new());

/// What the loader holds as its validation layer.
#[derive(Clone, Copy)]
pub struct Slot {
    pub handle: usize,
    /// Whether the handle is that of the real validation layer, and not our own.
    pub validation: bool,
}

impl Slot {
    /// A symbol of the real validation layer; null if it is off or lacks the name.
    pub fn validation_symbol(self, name: &CStr) -> *const c_void {
        if !self.validation {
            return ptr::null();
        }
        // SAFETY: the loader keeps the handle open for as long as it asks us for anything.
        unsafe { libc::dlsym(self.handle as *mut c_void, name.as_ptr()) }
    }
}

pub struct Loader {
    pub slot: Slot,
    extent: Range<usize>,
    /// The `ze_api_version_t` that it was built for.
    specification: u32,
    /// By function: whether its tables have it, in the slot where we expect it.
    traced: Vec<bool>,
}

impl Loader {
    pub fn register(image: &Image, slot: Slot) {
        let traced = vec![false; SCHEMA.functions.len()];
        let loader = Box::leak(Box::new(Self { slot, extent: image.extent(), specification: 0, traced }));
        loader.survey(image);
        LOADERS.lock().unwrap_or_else(PoisonError::into_inner).push(loader);
    }

    pub fn containing(address: *const c_void) -> Option<&'static Self> {
        let loaders = LOADERS.lock().unwrap_or_else(PoisonError::into_inner);
        loaders.iter().rev().find(|loader| loader.extent.contains(&address.addr())).copied()
    }

    /// Whether `slot` lies within a table that this loader passes with `version`, and is ours to replace.
    pub fn traces(&self, slot: &ddi_tables::Slot, version: u32) -> bool {
        // At its own version a loader has each function that it exports, some ahead of the specification.
        self.traced[slot.function.index()] && (slot.since <= version || self.specification <= version)
    }

    /// Decides which functions to trace, and notes the loader and the other functions in the recording.
    fn survey(&mut self, image: &Image) {
        let mut exports: BTreeMap<&str, usize> = image
            .exports(b"ze")
            .filter_map(|(name, address)| Some((name.to_str().ok()?, address)))
            .filter(|&(name, _)| {
                name == VERSION_QUERY || name == kernels::TRANSLATOR || is_api_function(name)
            })
            .collect();
        kernels::set_translator(exports.remove(kernels::TRANSLATOR));
        let component = exports.remove(VERSION_QUERY).and_then(Component::of_loader);
        let Some(Component { specification, version, .. }) = component.filter(|it| it.version >= OLDEST)
        else {
            return give_up(&format!(
                "the loader {:?} is older than {OLDEST}; install a newer one",
                image.path()
            ));
        };
        self.specification = specification;
        let path = image.path().components().collect::<PathBuf>().to_string_lossy().into_owned();
        tracing::debug!(path, %version, "a loader took the layer");
        session::note(Note::Loader { path, version: version.to_string() });

        let untraced = |function: &str, reason: &str| {
            session::note(Note::Untraced { function: function.into(), reason: reason.into() });
        };
        for table in TABLES.iter() {
            let reordered = REORDERING.contains(&version) && REORDERED_TABLES.contains(&table.getter);
            for index in table.slots.iter().map(|slot| slot.function.index()) {
                let name = SCHEMA.functions[index].name;
                match exports.remove(name) {
                    Some(_) if reordered => untraced(name, "this loader has its table in another order"),
                    exported => self.traced[index] = exported.is_some(),
                }
            }
        }
        for name in exports.keys() {
            untraced(name, "it is newer than this version of zetrace");
        }
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
#[repr(C)]
struct Version([i32; 3]);

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "{major}.{minor}.{patch}")
    }
}

/// `zel_component_version_t`.
#[repr(C)]
struct Component {
    name: [u8; 64],
    specification: u32,
    version: Version,
}

impl Component {
    /// The loader lists itself first.
    fn of_loader(query: usize) -> Option<Self> {
        type Query = extern "C" fn(*mut usize, *mut Component) -> u32;
        let mut component = Self { name: [0; _], specification: 0, version: Version([0; _]) };
        // SAFETY: this is the signature of `VERSION_QUERY`, which writes no more entries than it is told.
        let query = unsafe { std::mem::transmute::<usize, Query>(query) };
        query(&mut 1, &mut component);
        component.name.starts_with(b"loader\0").then_some(component)
    }
}

/// Whether the loader has chosen its layers already. It lists its own version just before it does.
pub fn is_initialised(image: &Image) -> bool {
    image.exports(VERSION_QUERY.as_bytes()).any(|(_, query)| Component::of_loader(query).is_some())
}

/// A function of `ze`, `zes`, `zet` or `zer`, as opposed to the loader's own plumbing.
fn is_api_function(name: &str) -> bool {
    !(name.starts_with("zel") || name.starts_with("zeLoader") || name.ends_with(GETTER_SUFFIX))
}
