//! Which calls later ones cannot be read without. Filters, pauses and the ring hide these and do not lose them.
//!
//! An append to a regular list or a graph is one too, but only the list that it is made on says so.

use ddi_tables::{Access, Count, Field, Function, Role, Type};

/// What a function's calls leave behind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relevance {
    /// Nothing.
    None,
    /// They make or end an object or an allocation.
    Life,
    /// They list objects, which get their names in that order.
    Listing,
    /// They change a kernel or a mutable command, until a like call changes it again.
    Setting,
    /// They empty a list.
    Reset,
}

impl Relevance {
    /// That of a function.
    pub fn of(function: &Function) -> Self {
        const SETTERS: [&str; 5] = [
            "KernelSet",
            "KernelWithArguments",
            "GetProfileInfo",
            "UpdateMutableCommand",
            "GetNextCommandId",
        ];
        let params = function.params.fields;
        let lists = |param: &Field| {
            param.access != Access::In
                && matches!(param.ty, Type::Pointer(Type::Handle(_), Count::BehindParam(_)))
        };
        match function.name {
            _ if params.iter().any(|param| matches!(param.role, Role::Creates | Role::Releases)) => {
                Self::Life
            }
            name if crate::objects::allocates_or_frees(name) => Self::Life,
            _ if params.iter().any(lists) => Self::Listing,
            name if SETTERS.iter().any(|part| name.contains(part)) => Self::Setting,
            "zeCommandListReset" => Self::Reset,
            _ => Self::None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ddi_tables::SCHEMA;

    #[test]
    fn calls_that_set_state_last_and_queries_do_not() {
        let of = |name| Relevance::of(&SCHEMA.functions[SCHEMA.function_named(name).unwrap().index()]);
        for name in
            ["zeKernelCreate", "zeEventDestroy", "zeMemAllocShared", "zeMemFree", "zeGraphInstantiateExt"]
        {
            assert_eq!(of(name), Relevance::Life, "{name}");
        }
        assert_eq!(of("zeDeviceGet"), Relevance::Listing);
        assert_eq!(of("zeKernelSetArgumentValue"), Relevance::Setting);
        for name in ["zeEventQueryStatus", "zeMemGetAllocProperties", "zeCommandListAppendLaunchKernel"] {
            assert_eq!(of(name), Relevance::None, "{name}");
        }
    }
}
