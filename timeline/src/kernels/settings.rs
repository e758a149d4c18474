//! What is set on a kernel object, which each of its launches takes a copy of.

use std::rc::Rc;

use zetrace_recording::Passed;

use super::argument::{Argument, Given};
use super::{Kernel, Launch};
use crate::CallView;
use crate::show::push_short;

pub(super) struct Settings {
    pub kernel: Rc<Kernel>,
    pub group_size: Option<[u32; 3]>,
    pub global_offset: [u32; 3],
    /// They stay as they were given, since an address can change its meaning before the launch.
    arguments: Vec<Stored>,
    /// Whether `arguments` may lack some that were given.
    is_incomplete: bool,
}

#[derive(Clone, Default)]
struct Stored {
    is_null: bool,
    /// Empty if it was not read.
    bytes: Vec<u8>,
    size: Option<u64>,
}

impl Settings {
    pub fn new(kernel: Rc<Kernel>) -> Self {
        let arguments = vec![Stored::default(); kernel.description.found.code.parameters.len()];
        Self { kernel, group_size: None, global_offset: [0; 3], arguments, is_incomplete: false }
    }

    #[inline]
    pub fn set_argument(&mut self, index: usize, given: Given) {
        if self.arguments.len() <= index {
            self.arguments.resize(index + 1, Stored::default());
        }
        let stored = &mut self.arguments[index];
        (stored.is_null, stored.size) = (given.value == Passed::Null, given.size);
        stored.bytes.clear();
        if let Passed::Bytes(bytes) = given.value {
            push_short(&mut stored.bytes, bytes);
        }
    }

    /// A launch has passed all arguments, which stay set.
    pub fn set_all<'a>(&mut self, passed: Option<impl Iterator<Item = Given<'a>>>) {
        self.is_incomplete = passed.is_none();
        match passed {
            Some(passed) => passed.enumerate().for_each(|(index, given)| self.set_argument(index, given)),
            None => self.arguments.fill(Stored::default()),
        }
    }

    /// One with no arguments.
    pub fn launch(&self, group_count: Option<[u32; 3]>) -> Launch {
        let (kernel, group_size, global_offset) = (self.kernel.clone(), self.group_size, self.global_offset);
        Launch { kernel, group_count, group_size, global_offset, arguments: None }
    }

    /// With the meaning that they have in `call`.
    pub fn arguments(&self, call: &CallView) -> Option<Vec<Argument>> {
        let found = &self.kernel.description.found;
        let arguments = self.arguments.iter().enumerate().map(|(index, stored)| {
            let value = match &stored.bytes[..] {
                _ if stored.is_null => Passed::Null,
                [] => Passed::Unread,
                bytes => Passed::Bytes(bytes),
            };
            Argument::decode(Given { value, size: stored.size }, found.code.parameters.get(index), call)
        });
        let takes_none = found.properties.map_or(!self.is_incomplete, |properties| properties.arguments == 0);
        (takes_none || !self.arguments.is_empty()).then(|| arguments.collect())
    }
}
