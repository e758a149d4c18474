//! Handles and the objects behind them.
//!
//! A handle is a number, never an address, and is not used twice unless a fault asks for that.
//! So the use of a destroyed one is always noticed.

use std::any::{Any, type_name};
use std::fmt;
use std::marker::PhantomData;

use level_zero_sys::ZE_RESULT_ERROR_INVALID_NULL_HANDLE;
use rustc_hash::FxHashMap;

use crate::abi::process;
use crate::faults::{Faults, Quirk};
use crate::refusal::{Outcome, Refusal};

/// Handles look aligned, as addresses do.
const HANDLE_STEP: u64 = 16;

#[repr(transparent)]
pub struct Handle<T>(u64, PhantomData<fn() -> T>);

impl<T> Handle<T> {
    pub const NULL: Self = Self::from_raw(0);

    pub const fn from_raw(raw: u64) -> Self {
        Self(raw, PhantomData)
    }

    pub fn raw(self) -> u64 {
        self.0
    }

    pub fn optional(self) -> Option<Self> {
        (self.0 != 0).then_some(self)
    }

    fn unknown(self) -> Refusal {
        match self.optional() {
            Some(_) => Refusal::invalid(format!("{self} was destroyed or never created")),
            None => Refusal::misuse(ZE_RESULT_ERROR_INVALID_NULL_HANDLE, format!("{self} is null")),
        }
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> fmt::Display for Handle<T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let kind = type_name::<T>().rsplit(':').next().unwrap_or_default();
        write!(out, "{} {:#x}", kind.to_lowercase(), self.0)
    }
}

struct Node {
    object: Box<dyn Any + Send>,
    parent: u64,
    children: usize,
}

pub struct Objects {
    nodes: FxHashMap<u64, Node>,
    last: u64,
    /// Destroyed handles to give out again, where a fault asks for that.
    spare: Option<Vec<u64>>,
}

impl Objects {
    pub fn new(faults: &Faults) -> Self {
        // The loader keeps the handles of all drivers in one map, so copies of this one use different ranges.
        // They stay below 2^53, which any JSON parser reads exactly.
        let range = (process::library_address() as u64 >> 16) & 0xffff;
        let spare = faults.strikes(Quirk::ReuseHandles).then(Vec::new);
        Self { nodes: FxHashMap::default(), last: 1 << 52 | range << 36, spare }
    }

    pub fn insert<T: Send + 'static>(&mut self, object: T) -> Handle<T> {
        self.insert_node(Node { object: Box::new(object), parent: 0, children: 0 })
    }

    pub fn insert_child<P: 'static, T: Send + 'static>(
        &mut self,
        parent: Handle<P>,
        object: T,
    ) -> Outcome<Handle<T>> {
        self.adopt(parent)?;
        Ok(self.insert_node(Node { object: Box::new(object), parent: parent.0, children: 0 }))
    }

    fn insert_node<T>(&mut self, node: Node) -> Handle<T> {
        let raw = self.spare.as_mut().and_then(Vec::pop).unwrap_or_else(|| {
            self.last += HANDLE_STEP;
            self.last
        });
        self.nodes.insert(raw, node);
        Handle::from_raw(raw)
    }

    /// Counts one more child of an object.
    pub fn adopt<P: 'static>(&mut self, parent: Handle<P>) -> Outcome {
        self.get(parent)?;
        self.nodes.entry(parent.0).and_modify(|node| node.children += 1);
        Ok(())
    }

    /// Counts one child less. A lenient driver may have destroyed the parent already.
    pub fn disown(&mut self, parent: u64) {
        self.nodes.entry(parent).and_modify(|node| node.children = node.children.saturating_sub(1));
    }

    pub fn children<T: 'static>(&self, handle: Handle<T>) -> Outcome<usize> {
        self.get(handle)?;
        Ok(self.nodes[&handle.0].children)
    }

    pub fn get<T: 'static>(&self, handle: Handle<T>) -> Outcome<&T> {
        let object = self.nodes.get(&handle.0).and_then(|node| node.object.downcast_ref());
        object.ok_or_else(|| handle.unknown())
    }

    pub fn get_mut<T: 'static>(&mut self, handle: Handle<T>) -> Outcome<&mut T> {
        let object = self.nodes.get_mut(&handle.0).and_then(|node| node.object.downcast_mut());
        object.ok_or_else(|| handle.unknown())
    }

    pub fn remove<T: 'static>(&mut self, handle: Handle<T>) -> Outcome<T> {
        self.get(handle)?;
        let node = self.nodes.remove(&handle.0).ok_or_else(|| handle.unknown())?;
        self.disown(node.parent);
        if let Some(spare) = &mut self.spare {
            spare.push(handle.0);
        }
        node.object.downcast().map(|object| *object).map_err(|_| handle.unknown())
    }
}
