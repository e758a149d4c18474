//! Allocations and images, and the checked pieces of them that commands use.

use std::collections::BTreeMap;

use level_zero_sys::*;

use crate::abi::pointers::Address;
use crate::abi::span::Span;
use crate::model::Context;
use crate::model::device::Device;
use crate::model::objects::Handle;
use crate::model::usage::Usage;
use crate::refusal::{Outcome, Refusal};

#[derive(Clone, Copy)]
pub enum Kind {
    Host,
    Device,
    Shared,
    Image,
    /// The program's own memory.
    System,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Host => "host",
            Self::Device => "device",
            Self::Shared => "shared",
            Self::Image => "image",
            Self::System => "system",
        }
    }

    pub fn memory_type(self) -> ze_memory_type_t {
        match self {
            Self::Host => ZE_MEMORY_TYPE_HOST,
            Self::Device => ZE_MEMORY_TYPE_DEVICE,
            Self::Shared => ZE_MEMORY_TYPE_SHARED,
            Self::Image | Self::System => ZE_MEMORY_TYPE_UNKNOWN,
        }
    }
}

/// An allocation, an image or a piece of one.
#[derive(Clone)]
pub struct Buffer {
    pub span: Span,
    pub kind: Kind,
    pub usage: Option<Usage>,
}

impl Buffer {
    pub fn allocate(kind: Kind, len: usize, alignment: usize) -> Outcome<Self> {
        let span = Span::allocate(len, alignment)?;
        Ok(Self { usage: Some(Usage::new("memory", span.address() as u64)), span, kind })
    }

    fn part(&self, offset: usize, len: usize) -> Outcome<Self> {
        let span = self.span.part(offset, len).ok_or_else(|| {
            let size = self.span.len();
            Refusal::invalid(format!("{len} bytes at offset {offset} leave an allocation of {size} bytes"))
        })?;
        Ok(Self { span, kind: self.kind, usage: self.usage.clone() })
    }
}

pub struct Allocation {
    pub buffer: Buffer,
    pub id: u64,
    pub context: Handle<Context>,
    pub device: Handle<Device>,
}

#[derive(Default)]
pub struct Memory {
    by_address: BTreeMap<usize, Allocation>,
    last_id: u64,
}

impl Memory {
    pub fn insert(&mut self, buffer: Buffer, context: Handle<Context>, device: Handle<Device>) -> usize {
        let address = buffer.span.address();
        self.last_id += 1;
        self.by_address.insert(address, Allocation { buffer, id: self.last_id, context, device });
        address
    }

    pub fn remove(&mut self, address: usize) -> Option<Allocation> {
        self.by_address.remove(&address)
    }

    pub fn containing(&self, address: usize) -> Option<&Allocation> {
        let (base, allocation) = self.by_address.range(..=address).next_back()?;
        (address - base < allocation.buffer.span.len()).then_some(allocation)
    }

    /// From an address to the end of its allocation.
    pub fn rest(&self, address: usize) -> Option<Buffer> {
        let whole = &self.containing(address)?.buffer;
        let offset = address - whole.span.address();
        whole.part(offset, whole.span.len() - offset).ok()
    }

    pub fn buffer(&self, address: Address, len: usize) -> Outcome<Buffer> {
        match self.containing(address.value()) {
            Some(Allocation { buffer, .. }) => buffer.part(address.value() - buffer.span.address(), len),
            None => Ok(Buffer { span: Span::of_program(address, len)?, kind: Kind::System, usage: None }),
        }
    }
}

/// Bytes in a row, rows in a slice, slices.
pub type Extent = [usize; 3];

/// Where a box of bytes lies in linear memory.
#[derive(Clone, Copy, Default)]
pub struct Layout {
    pub origin: Extent,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl Layout {
    pub fn offset(&self, row: usize, slice: usize) -> usize {
        let [x, y, z] = self.origin;
        let rows = (y + row).saturating_mul(self.row_pitch);
        x.saturating_add(rows).saturating_add((z + slice).saturating_mul(self.slice_pitch))
    }

    /// The bytes from the start of the memory to the end of the box.
    pub fn reach(&self, [width, height, depth]: Extent) -> usize {
        self.offset(height.saturating_sub(1), depth.saturating_sub(1)).saturating_add(width)
    }
}

/// Pixels, packed row by row.
pub struct Image {
    pub buffer: Buffer,
    pub pixel_bytes: usize,
    pub extent: Extent,
}
