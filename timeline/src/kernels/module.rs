//! A module's build.

use ddi_tables::Schema;
use zetrace_recording::{Fact, ModuleDescription, Profile};

use super::argument::number;
use super::description::unsigned;
use crate::show::{Group, Scalar, Visitor};
use crate::{CallView, ObjectName};

/// A module that was built, or failed to be.
#[derive(Debug)]
pub struct Module {
    /// Its handle's name, if it was built.
    pub object: Option<ObjectName>,
    /// Its `ze_module_format_t`.
    pub format: Option<Scalar<'static>>,
    /// The build flags that the driver was given.
    pub flags: Option<String>,
    /// The time inside `zeModuleCreate`.
    pub build_ns: Option<u64>,
    /// What that returned.
    pub result: Scalar<'static>,
    /// What the layer learned.
    pub found: ModuleDescription,
}

impl Module {
    pub(super) fn of(call: &CallView) -> Self {
        let found = call.facts.iter().find_map(|fact| match fact {
            Fact::Module(found) => Some((**found).clone()),
            _ => None,
        });
        let (found, desc) = (found.unwrap_or_default(), call.param("desc"));
        let flags = desc.and_then(|desc| {
            let own = desc.field("pBuildFlags")?;
            let each = desc.field("pNext")?.chain().filter_map(|link| link.field("pBuildFlags"));
            let all = std::iter::once(own).chain(each.flat_map(crate::Value::elements));
            let mut all: Vec<String> = all.map(|flags| flags.text().unwrap_or_default()).collect();
            if let Some(changed) = &found.changed_flags {
                all.last_mut()?.clone_from(changed);
            }
            let all: Vec<_> =
                all.iter().map(|flags| flags.trim()).filter(|flags| !flags.is_empty()).collect();
            Some(all.join(" "))
        });
        Self {
            object: call.created("phModule").filter(|_| call.raw.succeeded()),
            format: desc.and_then(|desc| call.scalar(desc.field("format")?)),
            flags,
            build_ns: call.end.map(|end| end.0 - call.start.0),
            result: call.shown_result(),
            found,
        }
    }

    /// Gives all that is known of it to a visitor, as the entries of a struct.
    pub fn show(&self, visitor: &mut impl Visitor) {
        let found = &self.found;
        visitor.known("name", self.object.map(Scalar::Object));
        visitor.known("format", self.format);
        visitor.known("size", found.size.map(Scalar::Unsigned));
        visitor.known("hash", found.hash.map(|hash| format!("{hash:032x}")).as_deref().map(Scalar::Name));
        visitor.known("build_flags", self.flags.as_deref().map(Scalar::text));
        if !found.constants.is_empty() {
            visitor.list("constants", &found.constants, |visitor, constant| {
                visitor.group(Group::Struct, |visitor| {
                    visitor.entry("id", unsigned(constant.id));
                    let typed = constant.number.and_then(|kind| number(kind, &constant.bytes));
                    let bits = crate::value::little_endian(&constant.bytes).map(Scalar::Hex);
                    visitor.known("value", typed.or(bits));
                });
            });
        }
        visitor.known("build_ns", self.build_ns.map(Scalar::Unsigned));
        visitor.entry("result", self.result);
        visitor.known("build_log", found.log.as_deref().map(Scalar::text));
        show_problems(&found.problems, visitor);
    }
}

pub(super) fn show_problems(problems: &[String], visitor: &mut impl Visitor) {
    if !problems.is_empty() {
        visitor.list("problems", problems, |visitor, problem| visitor.scalar(Scalar::text(problem)));
    }
}

/// Gives profile info to a visitor, under the key `profile`.
pub(super) fn show_profile(profile: &Profile, schema: &Schema, visitor: &mut impl Visitor) {
    let names = schema.enums.iter().find(|known| known.name == "zet_profile_flag_t");
    visitor.key("profile");
    visitor.group(Group::Struct, |visitor| {
        let bits = (0..u32::BITS).map(|bit| 1 << bit).filter(|bit| profile.flags & bit != 0);
        visitor.list("flags", bits, |visitor, bit| {
            visitor.scalar(
                names.and_then(|names| names.name_of(bit)).map_or(Scalar::Hex(bit.into()), Scalar::Name),
            );
        });
        visitor.entry("num_tokens", unsigned(profile.token_count));
        visitor.list("tokens", &profile.tokens, |visitor, token| {
            visitor.group(Group::Struct, |visitor| {
                visitor.entry("type", Scalar::Name("ZET_PROFILE_TOKEN_TYPE_FREE_REGISTER"));
                visitor.entry("size", unsigned(token.size));
                visitor.entry("count", Scalar::Unsigned(token.sequences.len() as u64));
            });
        });
        visitor.list(
            "free_registers",
            profile.tokens.iter().flat_map(|token| &token.sequences),
            |visitor, &(start, count)| {
                visitor.group(Group::Struct, |visitor| {
                    visitor.entry("start", unsigned(start));
                    visitor.entry("count", unsigned(count));
                });
            },
        );
        visitor.known("problem", profile.problem.as_deref().map(Scalar::text));
    });
}
