//! What the name of a parameter's type says about it.

use zetrace_recording::{Number, Parameter, ParameterKind};

use crate::limits::text;

pub(crate) const HANDLE_BYTES: u32 = 8;

/// The scalar types of OpenCL C, and the same types as C++ compilers name them.
const SCALARS: &[(&[&str], Number, u32)] = &[
    (&["char", "signed char"], Number::Signed, 1),
    (&["uchar", "unsigned char", "bool", "_Bool"], Number::Unsigned, 1),
    (&["short"], Number::Signed, 2),
    (&["ushort", "unsigned short"], Number::Unsigned, 2),
    (&["int"], Number::Signed, 4),
    (&["uint", "unsigned int"], Number::Unsigned, 4),
    (&["long", "long long"], Number::Signed, 8),
    (&["ulong", "unsigned long", "unsigned long long", "size_t"], Number::Unsigned, 8),
    (&["half"], Number::Float, 2),
    (&["float"], Number::Float, 4),
    (&["double"], Number::Float, 8),
];

/// How to read a value of this type and size, if it is one number.
pub(crate) fn number(type_name: &str, size: u32) -> Option<Number> {
    SCALARS.iter().find(|(names, _, bytes)| *bytes == size && names.contains(&type_name)).map(|row| row.1)
}

/// The kind of a parameter whose type is an image or a sampler.
pub(crate) fn object_kind(type_name: &str) -> Option<ParameterKind> {
    let is_image = ["image1d", "image2d", "image3d"].iter().any(|stem| type_name.starts_with(stem));
    match type_name {
        "sampler_t" => Some(ParameterKind::Sampler),
        _ if is_image && type_name.ends_with("_t") => Some(ParameterKind::Image),
        _ => None,
    }
}

/// A parameter as `zexKernelGetArgumentSize` and `zexKernelGetArgumentType` describe it.
pub fn parameter_from_driver(size: Option<u32>, type_name: Option<&[u8]>) -> Parameter {
    let type_name = type_name.and_then(text);
    let kind = type_name.as_deref().and_then(|name| match (name.ends_with('*'), size) {
        (true, Some(0)) => Some(ParameterKind::Local),
        (true, Some(_)) => Some(ParameterKind::Pointer),
        (true, None) => None,
        (false, _) => object_kind(name).or(Some(ParameterKind::Value)),
    });
    let size = match kind {
        Some(ParameterKind::Local) => Some(0),
        Some(ParameterKind::Pointer | ParameterKind::Image | ParameterKind::Sampler) => Some(HANDLE_BYTES),
        // The driver counts only the bytes that the kernel uses, so 0 says nothing about the parameter.
        _ => size.filter(|&size| size > 0),
    };
    let number = type_name.as_deref().zip(size).and_then(|(name, size)| number(name, size));
    Parameter { kind, size, type_name, number, ..Parameter::default() }
}

/// Fills the gaps of `known`, unless `more` contradicts it.
pub fn complete_parameter(known: &mut Parameter, more: &Parameter) {
    known.name = known.name.take().or_else(|| more.name.clone());
    if known.kind.is_none() || known.kind == more.kind {
        known.kind = more.kind;
        known.type_name = known.type_name.take().or_else(|| more.type_name.clone());
        known.size = known.size.or(more.size);
        if known.padding.is_empty() {
            known.padding.clone_from(&more.padding);
        }
        known.number = known.number.or(more.number.filter(|_| known.size == more.size));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_drivers_answers_give_only_what_they_prove() {
        use ParameterKind::*;
        for (size, type_name, expected) in [
            (Some(4), Some("float"), (Some(Value), Some(4), Some(Number::Float))),
            (Some(4), Some("double"), (Some(Value), Some(4), None)),
            (Some(0), Some("int"), (Some(Value), None, None)),
            (Some(8), Some("float*"), (Some(Pointer), Some(8), None)),
            (Some(0), Some("float*"), (Some(Local), Some(0), None)),
            (None, Some("float*"), (None, None, None)),
            (Some(8), Some("image2d_t"), (Some(Image), Some(8), None)),
            (Some(8), None, (None, Some(8), None)),
        ] {
            let found = parameter_from_driver(size, type_name.map(str::as_bytes));
            assert_eq!((found.kind, found.size, found.number), expected, "{type_name:?}");
        }
    }
}
