//! Modules, kernels, and what a launch computes.

use std::sync::Arc;

use level_zero_sys::*;

use crate::model::device::MAX_GROUP_SIZE;
use crate::model::memory::{Buffer, Memory};
use crate::model::program::{Behaviour, Definition};
use crate::refusal::{Outcome, ensure};
use crate::settings::Settings;

pub type Dimensions = [u32; 3];

pub struct Module {
    pub text: Vec<u8>,
    pub kernels: Vec<Arc<Definition>>,
    pub profile_flags: zet_profile_flags_t,
}

pub struct BuildLog(pub String);

#[derive(Clone, Default)]
pub struct Argument {
    /// Empty until it is set. For local memory, its size.
    pub bytes: Vec<u8>,
    /// What a pointer leads to, if the kernel computes with it.
    pub buffer: Option<Buffer>,
}

/// A kernel with its settings. A launch takes a copy.
#[derive(Clone)]
pub struct Kernel {
    pub definition: Arc<Definition>,
    pub profile_flags: zet_profile_flags_t,
    pub indirect_access: ze_kernel_indirect_access_flags_t,
    pub arguments: Vec<Argument>,
    pub group_size: Dimensions,
    pub global_offset: Dimensions,
}

fn volume(dimensions: Dimensions) -> u64 {
    dimensions.iter().fold(1, |product, &side| u64::saturating_mul(product, side.into()))
}

impl Kernel {
    pub fn new(definition: Arc<Definition>, profile_flags: zet_profile_flags_t) -> Self {
        Self {
            arguments: vec![Argument::default(); definition.parameters.len()],
            definition,
            profile_flags,
            indirect_access: 0,
            group_size: [1; 3],
            global_offset: [0; 3],
        }
    }

    pub fn set_group_size(&mut self, size: Dimensions) -> Outcome {
        let fits = (1..=MAX_GROUP_SIZE.into()).contains(&volume(size));
        ensure(fits, ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION)?;
        self.group_size = size;
        Ok(())
    }

    /// Finds the memory that the kernel will compute with. It never leaves the driver's allocations.
    pub fn resolve_pointers(&mut self, memory: &Memory) {
        if self.definition.behaviour.is_none() {
            return;
        }
        for (argument, parameter) in self.arguments.iter_mut().zip(&self.definition.parameters) {
            let address = argument.bytes.first_chunk().filter(|_| parameter.is_pointer());
            argument.buffer = address.and_then(|bytes| memory.rest(usize::from_ne_bytes(*bytes)));
        }
    }

    pub fn duration_ns(&self, groups: Dimensions, settings: &Settings) -> u64 {
        if self.definition.behaviour == Some(Behaviour::Spin) {
            return self.scalar(0).map_or(0, u64::from_ne_bytes);
        }
        let groups_ns = self.definition.group_ns.unwrap_or(settings.group_ns).saturating_mul(volume(groups));
        self.definition.launch_ns.unwrap_or(settings.launch_ns).saturating_add(groups_ns)
    }

    /// Runs the behaviour with one element for each work item, from the global offset in x.
    /// It does nothing if an argument is missing.
    pub fn compute(&self, groups: Dimensions) -> Option<()> {
        let first = self.global_offset[0] as usize;
        let offset = first * size_of::<u32>();
        let items = volume(groups).saturating_mul(volume(self.group_size)) as usize;
        let read = |index: usize| {
            let span = &self.arguments[index].buffer.as_ref()?.span;
            (offset <= span.len()).then(|| (span, span.read_words(offset, items)))
        };
        let (span, words): (_, Vec<u32>) = match self.definition.behaviour? {
            Behaviour::Axpy => {
                let (a, (_, x), (span, y)) = (f32::from_ne_bytes(self.scalar(0)?), read(1)?, read(2)?);
                let axpy = |(x, y)| (a * f32::from_bits(x) + f32::from_bits(y)).to_bits();
                (span, x.into_iter().zip(y).map(axpy).collect())
            }
            Behaviour::Increment => {
                let (span, words) = read(0)?;
                (span, words.into_iter().map(|word| word.wrapping_add(1)).collect())
            }
            Behaviour::Iota => {
                let (span, words) = read(0)?;
                (span, (first..first + words.len()).map(|index| index as u32).collect())
            }
            Behaviour::Spin => return None,
        };
        span.write(offset, &words);
        Some(())
    }

    fn scalar<const BYTES: usize>(&self, index: usize) -> Option<[u8; BYTES]> {
        self.arguments[index].bytes.first_chunk().copied()
    }
}
