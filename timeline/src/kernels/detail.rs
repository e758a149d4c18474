//! What a call shows beyond its parameters.

use std::rc::Rc;

use zetrace_recording::{Parameter, Passed, Profile};

use super::argument::{Argument, Given};
use super::module::show_profile;
use super::{Description, Launch, Module, Queue, Update};
use crate::CallView;
use crate::show::{Group, Visitor};

/// What a call made, ended or changed.
#[derive(Clone, Debug)]
pub enum Detail {
    /// It built a module, or failed to.
    Module(Rc<Module>),
    /// It created an object of this kernel.
    Kernel(Rc<Description>),
    /// It launched these kernels, and the device timeline will not show them.
    Launches(Vec<Launch>),
    /// It passed this kernel its arguments.
    Arguments(Rc<Description>),
    /// It was given profile info.
    Profile(Box<Profile>),
    /// It made or ended a queue or an immediate list.
    Queue(Box<Queue>),
    /// It changed mutable commands.
    Updates(Vec<Update>),
}

impl<'a> CallView<'a> {
    /// Gives the call's [`Detail`] to a visitor, under a name that no parameter has.
    #[inline]
    pub fn show_detail<V: Visitor>(&self, visitor: &mut V) {
        let Some(detail) = self.detail else { return };
        let mut nested = |key, show: &dyn Fn(&mut V)| {
            visitor.key(key);
            visitor.group(Group::Struct, show);
        };
        match detail {
            Detail::Module(module) => nested("module", &|visitor| module.show(visitor)),
            Detail::Kernel(description) => nested("kernel", &|visitor| description.show(visitor)),
            Detail::Queue(queue) => nested("queue", &|visitor| queue.show(visitor)),
            Detail::Launches(launches) => visitor.list("launches", launches, |visitor, launch| {
                visitor.group(Group::Struct, |visitor| launch.show(visitor));
            }),
            Detail::Profile(profile) => show_profile(profile, self.raw.schema, visitor),
            Detail::Updates(updates) => {
                visitor.list("updates", updates, |visitor, update| update.show(visitor))
            }
            Detail::Arguments(_) => {}
        }
    }

    /// What the elements of `pArguments` point to, if the call has that and it was read.
    pub(super) fn passed(&self) -> Option<impl Iterator<Item = Given<'a>> + use<'a>> {
        let packed = self.param("pArguments")?.pointed_bytes()?;
        Some(Passed::unpack(packed).map(|value| Given { value, size: None }))
    }

    /// Gives the values of `pArguments` to a visitor, if they were read.
    pub(crate) fn show_passed(&self, key: &str, visitor: &mut impl Visitor) -> Option<()> {
        let parameters: &[Parameter] = match self.detail {
            Some(Detail::Arguments(description)) => &description.found.code.parameters,
            Some(Detail::Launches(launches)) => &launches.first()?.kernel.description.found.code.parameters,
            _ => &[],
        };
        visitor.list(key, self.passed()?.enumerate(), |visitor, (index, given)| {
            Argument::decode(given, parameters.get(index), self).show(visitor);
        });
        Some(())
    }
}
