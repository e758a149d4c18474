//! What a command does, read from the call that appended it.

use std::borrow::Cow;

use ddi_tables::Function;
use rustc_hash::FxHashMap;

use crate::kernels::{self, Kernels, Launch};
use crate::show::{Group, Scalar, Visitor};
use crate::{CallView, MemoryKind, ObjectName, Pointer, Value};

/// A command as it was appended, or as it was last changed.
#[derive(Clone, Debug)]
pub struct Work {
    /// The function that appended it.
    pub function: &'static Function,
    /// The list that it was appended to.
    pub list: Option<ObjectName>,
    /// What it does.
    pub action: Action,
}

/// What a command does.
#[derive(Clone, Debug)]
pub enum Action {
    /// It runs a kernel.
    Launch(Launch),
    /// It runs as many of these kernels as device memory says.
    Launches(Vec<Launch>),
    /// It copies, or without a source it fills.
    Transfer {
        /// What it reads.
        source: Option<Endpoint>,
        /// What it writes.
        destination: Endpoint,
        /// How much, if that is known.
        bytes: Option<u64>,
    },
    /// It is a barrier.
    Barrier,
    /// Anything else, such as a host function.
    Other,
}

/// One side of a copy.
#[derive(Clone, Copy, Debug)]
pub enum Endpoint {
    /// Memory.
    Memory(Pointer),
    /// An image.
    Image(ObjectName),
}

impl Endpoint {
    /// `host`, `device`, `shared` or `image`.
    pub fn side(self) -> &'static str {
        match self {
            Self::Image(_) => "image",
            Self::Memory(Pointer::Into(allocation, _)) => match allocation.kind {
                MemoryKind::Host => "host",
                MemoryKind::Shared => "shared",
                MemoryKind::Device | MemoryKind::Virtual | MemoryKind::Imported => "device",
            },
            Self::Memory(_) => "host",
        }
    }

    fn scalar(self) -> Scalar<'static> {
        match self {
            Self::Memory(pointer) => Scalar::Pointer(pointer),
            Self::Image(image) => Scalar::Object(image),
        }
    }
}

impl Work {
    /// `kernel`, `copy`, `fill`, `barrier` or `command`.
    pub fn category(&self) -> &'static str {
        match self.action {
            Action::Launch(_) | Action::Launches(_) => "kernel",
            Action::Transfer { source: Some(_), .. } => "copy",
            Action::Transfer { .. } => "fill",
            Action::Barrier => "barrier",
            Action::Other => "command",
        }
    }

    /// What its slice is called.
    pub fn name(&self) -> Cow<'_, str> {
        match &self.action {
            Action::Launch(launch) => (&launch.kernel.name).into(),
            Action::Launches(launches) => {
                launches.iter().map(|launch| &*launch.kernel.name).collect::<Vec<_>>().join(" + ").into()
            }
            Action::Transfer { source: Some(source), destination, .. } => {
                format!("copy {}→{}", source.side(), destination.side()).into()
            }
            Action::Transfer { destination, .. } => format!("fill {}", destination.side()).into(),
            Action::Barrier => "barrier".into(),
            Action::Other => self.function.name.rsplit("Append").next().unwrap_or_default().into(),
        }
    }

    /// Gives its details to a visitor. `duration_ns` is how long it took, if that is known.
    pub fn show(&self, duration_ns: Option<u64>, visitor: &mut impl Visitor) {
        match &self.action {
            Action::Launch(launch) => launch.show(visitor),
            Action::Launches(launches) => {
                visitor.key("launches");
                visitor.open(Group::Array);
                for launch in launches {
                    visitor.open(Group::Struct);
                    launch.show(visitor);
                    visitor.close(Group::Struct);
                }
                visitor.close(Group::Array);
            }
            Action::Transfer { source, destination, bytes } => {
                bytes.inspect(|&bytes| visitor.entry("bytes", Scalar::Unsigned(bytes)));
                source.inspect(|source| visitor.entry("source", source.scalar()));
                visitor.entry("destination", destination.scalar());
                if let (Some(bytes), Some(duration_ns @ 1..)) = (bytes, duration_ns) {
                    // Bytes a nanosecond are gigabytes a second.
                    visitor.entry("bandwidth_gbps", Scalar::Single(*bytes as f32 / duration_ns as f32));
                }
            }
            Action::Barrier | Action::Other => {}
        }
        visitor.entry("function", Scalar::Name(self.function.name));
        self.list.inspect(|&list| visitor.entry("list", Scalar::Object(list)));
    }

    /// The copy or the fill that a call appends.
    pub fn of_transfer(call: &CallView, images: &Images) -> Option<Self> {
        Some(Self { function: call.function, list: call.subject(), action: transfer(call, images)? })
    }

    /// A command is told by its parameters, so that a new function of a known kind needs no change here.
    pub(super) fn of(call: &CallView, kernels: &Kernels, images: &Images) -> Self {
        let action = if let Some(kernel) = call.object("hKernel") {
            Action::Launch(kernels.launch(kernel, kernels::launched_groups(call), call))
        } else if let Some(handles) = call.param("phKernels") {
            Action::Launches(
                call.objects_in(handles).map(|kernel| kernels.launch(kernel, None, call)).collect(),
            )
        } else if call.function.name.contains("Barrier") {
            Action::Barrier
        } else {
            transfer(call, images).unwrap_or(Action::Other)
        };
        Self { function: call.function, list: call.subject(), action }
    }
}

fn transfer(call: &CallView, images: &Images) -> Option<Action> {
    let memory =
        |name| Some(Endpoint::Memory(call.objects.pointer(call.raw.word(name)?, call.raw.call.start)));
    let image = |name| call.object(name).map(Endpoint::Image);
    let source = memory("srcptr").or_else(|| image("hSrcImage"));
    let destination = match source {
        Some(_) => memory("dstptr").or_else(|| image("hDstImage"))?,
        None => call.param("pattern").and_then(|_| memory("ptr"))?,
    };
    let region =
        ["srcRegion", "pSrcRegion", "pDstRegion"].into_iter().find_map(|name| volume(call.param(name)?));
    let bytes = match call.object("hSrcImage").or_else(|| call.object("hDstImage")) {
        Some(image) => {
            images.0.get(&image).map(|size| region.unwrap_or(size.pixels).saturating_mul(size.pixel_bytes))
        }
        None => call.raw.word("size").or(region),
    };
    Some(Action::Transfer { source, destination, bytes })
}

/// An unused dimension is given as 0.
fn volume(owner: Value) -> Option<u64> {
    let [width, height, depth] = kernels::triple(owner, ["width", "height", "depth"])?.map(u64::from);
    Some((width * height.max(1)).saturating_mul(depth.max(1)))
}

/// The sizes of the live images whose layout has whole pixels.
#[derive(Default)]
pub struct Images(FxHashMap<ObjectName, ImageSize>);

struct ImageSize {
    pixels: u64,
    pixel_bytes: u64,
}

impl Images {
    /// Follows a call that made an image.
    pub fn created(&mut self, call: &CallView) -> Option<()> {
        let desc = call.param("desc")?;
        // The layout's name ends in the bits of each channel, as in `8_8_8_8`.
        let channels =
            desc.field("format")?.field("layout")?.enum_name()?.strip_prefix("ZE_IMAGE_FORMAT_LAYOUT_")?;
        let bits: u64 =
            channels.split('_').map(|bits| bits.parse::<u8>().ok().map(u64::from)).sum::<Option<_>>()?;
        let pixels = volume(desc)?.saturating_mul(desc.field("arraylevels")?.word()?.max(1));
        let image = call.created("phImage").or_else(|| call.created("phImageView"))?;
        self.0.insert(image, ImageSize { pixels, pixel_bytes: bits / 8 });
        Some(())
    }

    /// Follows an object's end.
    pub fn forget(&mut self, object: ObjectName) {
        self.0.remove(&object);
    }
}
