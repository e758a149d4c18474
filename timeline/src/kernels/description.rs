//! A kernel of a module: what all its objects and launches share.

use std::rc::Rc;

use ddi_tables::Schema;
use zetrace_recording::{KernelDescription, Parameter, ParameterKind, Source};

use super::module::{Module, show_problems, show_profile};
use super::names::{demangle, shorten};
use crate::show::{Group, Scalar, Visitor};

/// Each launch repeats the parameters, so their text is cut here.
const MAX_SIGNATURE_CHARS: usize = 200;

/// A distinct kernel: a module and a name.
#[derive(Debug)]
pub struct Description {
    /// Its name in its module.
    pub mangled: String,
    /// That name demangled, in full.
    pub name: String,
    /// What its slices are called.
    pub short_name: String,
    /// Its module, if the recording has that one's build.
    pub module: Option<Rc<Module>>,
    /// What the layer learned.
    pub found: KernelDescription,
    /// Its parameters, on one line.
    pub(super) signature: Option<String>,
    /// `file:line`.
    pub(super) place: Option<String>,
    schema: &'static Schema,
}

impl Description {
    pub(super) fn new(
        mangled: String,
        module: Option<Rc<Module>>,
        found: KernelDescription,
        schema: &'static Schema,
    ) -> Self {
        let name = demangle(&mangled);
        let short_name = name.as_deref().map_or_else(|| mangled.clone(), shorten);
        let place = found
            .code
            .source
            .as_ref()
            .and_then(|source| Some(format!("{}:{}", source.file.as_ref()?, source.line?)));
        let signature = signature(&found.code.parameters);
        Self {
            name: name.unwrap_or_else(|| mangled.clone()),
            mangled,
            short_name,
            module,
            found,
            signature,
            place,
            schema,
        }
    }

    /// The work items of one sub-group.
    pub fn subgroup_size(&self) -> Option<u32> {
        self.found.properties.map(|properties| properties.max_subgroup_size).filter(|&size| size > 0)
    }

    /// How many lanes of its last sub-group a group of this size leaves idle.
    pub fn idle_lanes(&self, group_size: [u32; 3]) -> Option<u32> {
        let lanes = u128::from(self.subgroup_size()?);
        let items: u128 = group_size.into_iter().map(u128::from).product();
        Some((items.next_multiple_of(lanes) - items) as u32)
    }

    /// Gives all that is known of it to a visitor, as the entries of a struct.
    pub fn show(&self, visitor: &mut impl Visitor) {
        let KernelDescription { properties, attributes, code, profile, problems } = &self.found;
        visitor.entry("name", Scalar::text(&self.name));
        visitor.entry("short_name", Scalar::text(&self.short_name));
        visitor.entry("mangled", Scalar::text(&self.mangled));
        visitor.known("num_args", properties.map(|found| unsigned(found.arguments)));
        if properties.is_some_and(|found| found.arguments == 0) || !code.parameters.is_empty() {
            visitor.list("params", &code.parameters, show_parameter);
            let sizes = code.parameters.iter().map(|parameter| parameter.size.map(u64::from));
            visitor.known("argument_bytes", sizes.sum::<Option<_>>().map(Scalar::Unsigned));
        }
        visitor.known("registers", code.registers.map(unsigned));
        visitor.known("code_bytes", code.bytes.map(Scalar::Unsigned));
        visitor.known("esimd", code.esimd.map(Scalar::Bool));
        visitor.known("printf", code.prints.map(Scalar::Bool));
        visitor.known("attributes", attributes.as_deref().map(Scalar::text));
        if let Some(found) = properties {
            if found.required_group_size != [0; 3] {
                visitor.list("required_group_size", found.required_group_size.map(unsigned), Visitor::scalar);
            }
            for (name, figure) in [
                ("max_group_size", found.max_group_size),
                ("preferred_multiple", found.preferred_multiple),
                ("required_subgroup_size", found.required_subgroup_size),
                ("required_subgroups", found.required_subgroups),
                ("max_subgroup_size", found.max_subgroup_size),
                ("max_subgroups", found.max_subgroups),
            ] {
                visitor.known(name, (figure > 0).then(|| unsigned(figure)));
            }
            visitor.entry("private_bytes", unsigned(found.private_bytes));
            visitor.entry("local_bytes", unsigned(found.local_bytes));
            visitor.entry("spill_bytes", unsigned(found.spill_bytes));
        }
        code.source.as_ref().inspect(|source| show_source(source, visitor));
        profile.as_ref().inspect(|profile| show_profile(profile, self.schema, visitor));
        if let Some(module) = &self.module {
            visitor.key("module");
            visitor.group(Group::Struct, |visitor| module.show(visitor));
        }
        show_problems(problems, visitor);
    }
}

pub(super) fn unsigned(number: u32) -> Scalar<'static> {
    Scalar::Unsigned(number.into())
}

fn kind_name(kind: ParameterKind) -> &'static str {
    match kind {
        ParameterKind::Pointer => "pointer",
        ParameterKind::Value => "value",
        ParameterKind::Local => "local",
        ParameterKind::Image => "image",
        ParameterKind::Sampler => "sampler",
    }
}

fn show_parameter(visitor: &mut impl Visitor, parameter: &Parameter) {
    visitor.group(Group::Struct, |visitor| {
        visitor.known("kind", parameter.kind.map(kind_name).map(Scalar::Name));
        visitor.known("size", parameter.size.map(unsigned));
        visitor.known("offset", parameter.offset.map(unsigned));
        visitor.known("type", parameter.type_name.as_deref().map(Scalar::text));
        visitor.known("name", parameter.name.as_deref().map(Scalar::text));
    });
}

fn show_source(source: &Source, visitor: &mut impl Visitor) {
    visitor.key("source");
    visitor.group(Group::Struct, |visitor| {
        visitor.known("file", source.file.as_deref().map(Scalar::text));
        let function = source.function.as_ref().map(|name| demangle(name).unwrap_or_else(|| name.clone()));
        visitor.known("function", function.as_deref().map(Scalar::text));
        visitor.known("line", source.line.map(unsigned));
        visitor.known("column", source.column.map(unsigned));
        visitor.known("entry_line", source.entry.map(|(line, _)| unsigned(line)));
        visitor.known("entry_column", source.entry.map(|(_, column)| unsigned(column)));
    });
}

/// Such as `float a, float* x, local int* scratch`.
fn signature(parameters: &[Parameter]) -> Option<String> {
    let one = |parameter: &Parameter| {
        let local = (parameter.kind == Some(ParameterKind::Local)).then_some("local");
        let type_name = parameter.type_name.as_deref().map(shorten);
        let what = type_name.as_deref().or(parameter.kind.map(kind_name).filter(|_| local.is_none()));
        let words: Vec<_> = [local, what, parameter.name.as_deref()].into_iter().flatten().collect();
        if words.is_empty() { "?".into() } else { words.join(" ") }
    };
    let mut line = parameters.iter().map(one).collect::<Vec<_>>().join(", ");
    if let Some((cut, _)) = line.char_indices().nth(MAX_SIGNATURE_CHARS) {
        line.replace_range(cut.., "…");
    }
    (!line.is_empty()).then_some(line)
}
