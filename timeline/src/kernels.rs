//! Kernels, and the state that a launch takes from them.

use std::rc::Rc;

use ddi_tables::Schema;
use rustc_hash::FxHashMap;

use crate::show::{Group, Scalar, Visitor};
use crate::{CallView, ObjectName, Value};

/// A kernel object.
#[derive(Debug)]
pub struct Kernel {
    /// Its handle's name.
    pub object: ObjectName,
    /// Its name in its module.
    pub name: String,
}

/// One launch of a kernel. What is not known is `None`.
#[derive(Clone, Debug)]
pub struct Launch {
    /// The kernel.
    pub kernel: Rc<Kernel>,
    /// How many groups there are. An indirect launch has that in device memory.
    pub group_count: Option<[u32; 3]>,
    /// The work items in a group.
    pub group_size: Option<[u32; 3]>,
    /// The id of the first work item.
    pub global_offset: [u32; 3],
}

impl Launch {
    /// Gives the launch's figures to a visitor.
    pub fn show(&self, visitor: &mut impl Visitor) {
        let widen = |triple: [u32; 3]| triple.map(u64::from);
        let global_size = self
            .group_count
            .zip(self.group_size)
            .map(|(count, size)| std::array::from_fn(|axis| u64::from(count[axis]) * u64::from(size[axis])));
        visitor.entry("kernel", Scalar::Object(self.kernel.object));
        let triples = [
            ("group_count", self.group_count.map(widen)),
            ("group_size", self.group_size.map(widen)),
            ("global_size", global_size),
            ("global_offset", Some(widen(self.global_offset))),
        ];
        for (name, triple) in triples.into_iter().filter_map(|(name, triple)| Some((name, triple?))) {
            visitor.key(name);
            visitor.open(Group::Array);
            triple.into_iter().for_each(|number| visitor.scalar(Scalar::Unsigned(number)));
            visitor.close(Group::Array);
        }
    }
}

#[derive(Clone, Copy)]
enum Effect {
    Creates,
    Destroys,
    SetsGroupSize,
    SetsOffset,
}

/// The live kernels.
pub(crate) struct Kernels {
    effects: Vec<Option<Effect>>,
    /// What a launch of each would be now, but for its group count. By the number of its name.
    states: FxHashMap<u64, Launch>,
}

impl Kernels {
    pub fn new(schema: &Schema) -> Self {
        let effect = |name| match name {
            "zeKernelCreate" => Some(Effect::Creates),
            "zeKernelDestroy" => Some(Effect::Destroys),
            "zeKernelSetGroupSize" | "zeCommandListAppendLaunchKernelWithArguments" => {
                Some(Effect::SetsGroupSize)
            }
            "zeKernelSetGlobalOffsetExp" => Some(Effect::SetsOffset),
            _ => None,
        };
        Self {
            effects: schema.functions.iter().map(|function| effect(function.name)).collect(),
            states: FxHashMap::default(),
        }
    }

    #[inline]
    pub fn track(&mut self, call: &CallView) {
        if let Some(effect) = self.effects[call.raw.call.function.index()].filter(|_| call.raw.succeeded()) {
            self.apply(effect, call);
        }
    }

    /// A launch of a kernel as it is now.
    pub fn launch(&self, object: ObjectName, group_count: Option<[u32; 3]>) -> Launch {
        let state =
            self.states.get(&object.number).cloned().unwrap_or_else(|| fresh(object, object.to_string()));
        Launch { group_count, ..state }
    }

    fn apply(&mut self, effect: Effect, call: &CallView) -> Option<()> {
        if let Effect::Creates = effect {
            let object = call.created("phKernel")?;
            self.states
                .insert(object.number, fresh(object, call.param("desc")?.field("pKernelName")?.text()?));
            return Some(());
        }
        let (number, params) = (call.object("hKernel")?.number, call.raw.params());
        match effect {
            Effect::SetsGroupSize => {
                self.states.get_mut(&number)?.group_size =
                    group_size(call.param("groupSizes").unwrap_or(params));
            }
            Effect::SetsOffset => self.states.get_mut(&number)?.global_offset = global_offset(params)?,
            _ => _ = self.states.remove(&number),
        }
        Some(())
    }
}

fn fresh(object: ObjectName, name: String) -> Launch {
    Launch {
        kernel: Rc::new(Kernel { object, name }),
        group_count: None,
        group_size: None,
        global_offset: [0; 3],
    }
}

pub(crate) fn group_count(owner: Value) -> Option<[u32; 3]> {
    triple(owner, ["groupCountX", "groupCountY", "groupCountZ"])
}

pub(crate) fn group_size(owner: Value) -> Option<[u32; 3]> {
    triple(owner, ["groupSizeX", "groupSizeY", "groupSizeZ"])
}

pub(crate) fn global_offset(owner: Value) -> Option<[u32; 3]> {
    triple(owner, ["offsetX", "offsetY", "offsetZ"])
}

pub(crate) fn triple(owner: Value, names: [&str; 3]) -> Option<[u32; 3]> {
    let [x, y, z] = names.map(|name| owner.field(name)?.word().map(|word| word as u32));
    Some([x?, y?, z?])
}
