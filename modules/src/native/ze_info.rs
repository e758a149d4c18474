//! `.ze_info`: YAML that tells the driver how to run each kernel.
//!
//! It runs to megabytes, so it is cut into the items of its top-level lists by their indentation, and only the
//! items of a kernel that is asked for go to the parser.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use zetrace_recording::{KernelCode, Parameter, ParameterKind};

use super::yaml::{self, Mapping};
use crate::limits::{NameKey, text, until_nul};
use crate::parameter::{HANDLE_BYTES, number, object_kind};
use crate::{Error, MAX_PARAMETERS};

const WHAT: &str = ".ze_info";
/// The lists that have an item for each kernel: how it runs, and how its source declares it.
const LISTS: [&[u8]; 2] = [b"kernels:", b"kernels_misc_info:"];
const MAX_ITEM_BYTES: usize = 1 << 20;
const MAX_KERNELS: usize = 1 << 18;

pub(super) struct ZeInfo {
    text: Vec<u8>,
    items: HashMap<NameKey, [Range<usize>; LISTS.len()]>,
}

impl ZeInfo {
    pub fn new(text: &[u8]) -> Result<Self, Error> {
        let text = until_nul(text);
        let mut items = HashMap::<_, [Range<usize>; LISTS.len()]>::new();
        let (mut list, mut item_indent, mut item) = (None, None, None::<(usize, Option<NameKey>)>);
        let mut line_start = 0;
        // The empty line that this adds at the end closes the last item.
        for line_end in memchr::memchr_iter(b'\n', text).chain([text.len(); 2]) {
            let start = line_start.min(text.len());
            let (line, is_last) = (&text[start..line_end], line_start > text.len());
            line_start = line_end + 1;
            let content = line.trim_ascii_start();
            let indent = line.len() - content.len();
            if !is_last && matches!(content.first(), None | Some(b'#')) {
                continue;
            }
            let starts_item = content.starts_with(b"- ") && indent == *item_indent.get_or_insert(indent);
            if starts_item || indent == 0 {
                if let (Some(list), Some((from, Some(name)))) = (list, item) {
                    items.entry(name).or_default()[list] = from..start;
                }
                if items.len() > MAX_KERNELS {
                    return Err(Error::TooMany(WHAT, "kernels"));
                }
                item = starts_item.then_some((start, None));
                if !starts_item {
                    (list, item_indent) = (LISTS.iter().position(|key| line.trim_ascii_end() == *key), None);
                }
            }
            if let (Some((_, name @ None)), Some(item_indent)) = (&mut item, item_indent)
                && indent <= item_indent + "- ".len()
                && let Some(value) = content.trim_prefix(b"- ").strip_prefix(b"name:")
            {
                *name = Some(NameKey::of(unquoted(value.trim_ascii())));
            }
        }
        Ok(Self { text: text.into(), items })
    }

    /// Returns whether any kernel is left.
    pub fn forget(&mut self, kernel: NameKey) -> bool {
        self.items.remove(&kernel);
        !self.items.is_empty()
    }

    pub fn kernel(&self, name: &[u8]) -> Result<KernelCode, Error> {
        let mut code = KernelCode::default();
        let Some(items) = self.items.get(&NameKey::of(name)) else { return Ok(code) };
        for item in items {
            if item.len() > MAX_ITEM_BYTES {
                return Err(Error::TooMany(WHAT, "entries for this kernel"));
            }
            let item = &self.text[item.clone()];
            // The strict check is many times faster than the lossy one.
            let item = str::from_utf8(item).map_or_else(|_| String::from_utf8_lossy(item), Cow::from);
            for mapping in yaml::mappings(&item).map_err(|error| Error::Damaged(WHAT, error.info().into()))? {
                take(&mut code, &mapping)?;
            }
        }
        Ok(code)
    }
}

fn unquoted(value: &[u8]) -> &[u8] {
    match value {
        [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] => inner,
        _ => value,
    }
}

fn take(code: &mut KernelCode, mapping: &Mapping) -> Result<(), Error> {
    match (&*mapping.under, mapping.text("arg_type")) {
        ("execution_env", _) => {
            code.registers = mapping.parsed("grf_count");
            // The vector compiler's kernels have one work item in each hardware thread.
            code.esimd = mapping.parsed("simd_size").map(|width: u32| width == 1);
            code.prints = code.prints.max(Some(mapping.parsed("has_printf_calls").unwrap_or(false)));
        }
        ("payload_arguments", Some("printf_buffer")) => code.prints = Some(true),
        ("payload_arguments", Some("arg_bypointer")) => {
            by_pointer(parameter(code, mapping, "arg_index")?, mapping)
        }
        ("payload_arguments", Some("arg_byvalue")) => {
            by_value(parameter(code, mapping, "arg_index")?, mapping)
        }
        ("args_info", _) => declared(parameter(code, mapping, "index")?, mapping),
        _ => {}
    }
    Ok(())
}

fn parameter<'a>(code: &'a mut KernelCode, mapping: &Mapping, key: &str) -> Result<&'a mut Parameter, Error> {
    let index: usize =
        mapping.parsed(key).ok_or_else(|| Error::Damaged(WHAT, format!("an argument has no {key}")))?;
    if index >= MAX_PARAMETERS {
        return Err(Error::TooMany(WHAT, "parameters"));
    }
    if code.parameters.len() <= index {
        code.parameters.resize_with(index + 1, Parameter::default);
    }
    Ok(&mut code.parameters[index])
}

fn set_kind(parameter: &mut Parameter, kind: ParameterKind) {
    parameter.kind = Some(kind);
    parameter.size = Some(if kind == ParameterKind::Local { 0 } else { HANDLE_BYTES });
}

fn by_pointer(parameter: &mut Parameter, mapping: &Mapping) {
    let kind = match mapping.text("addrspace") {
        Some("local") => ParameterKind::Local,
        Some("image") => ParameterKind::Image,
        Some("sampler") => ParameterKind::Sampler,
        _ => ParameterKind::Pointer,
    };
    set_kind(parameter, kind);
    // What is bound through a table has no bytes in the payload, and its offset means nothing.
    if mapping.parsed::<u32>("size") > Some(0) {
        parameter.offset = mapping.parsed("offset");
    }
}

/// A struct comes in the pieces that the kernel uses. Until its declaration says more, it ends with the last.
fn by_value(parameter: &mut Parameter, mapping: &Mapping) {
    let start: u32 = mapping.parsed("source_offset").unwrap_or(0);
    let end = mapping.parsed("size").and_then(|size| start.checked_add(size));
    parameter.kind = Some(ParameterKind::Value);
    parameter.size = parameter.size.max(end);
    parameter.offset = parameter.offset.into_iter().chain(mapping.parsed("offset")).min();
}

fn declared(parameter: &mut Parameter, mapping: &Mapping) {
    let both = mapping.text("type_name").unwrap_or_default();
    let (type_name, size) =
        both.rsplit_once(';').map_or((both, None), |(name, size)| (name, size.parse().ok()));
    parameter.name = mapping.text("name").and_then(|name| text(name.as_bytes()));
    parameter.type_name = text(type_name.as_bytes());
    // The payload leaves out a parameter that the kernel does not use.
    match (parameter.kind, object_kind(type_name), mapping.text("address_qualifier")) {
        (None, Some(kind), _) => set_kind(parameter, kind),
        (None, _, Some("__local")) => set_kind(parameter, ParameterKind::Local),
        (None, _, Some("__global" | "__constant")) => set_kind(parameter, ParameterKind::Pointer),
        (None, _, Some("__private")) | (Some(ParameterKind::Value), ..) => {
            parameter.kind = Some(ParameterKind::Value);
            parameter.size = size.filter(|&size| size > 0).or(parameter.size);
            parameter.number = parameter.size.and_then(|size| number(type_name, size));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EXAMPLE: &str = "---
version: '1.8'
kernels:
# Hand-written kernels differ in indentation, order and quotes.
- execution_env: { grf_count: 256, simd_size: 1 }
  name: \"vector\"
  payload_arguments:
  - { arg_type: arg_byvalue, arg_index: 1, offset: 48, size: 4, source_offset: 8 }
  - { arg_type: arg_byvalue, arg_index: 1, offset: 40, size: 8, source_offset: 0 }
  - { arg_type: printf_buffer, offset: 0, size: 8 }

- name: broken
  execution_env: { grf_count: [
- name: endless
  payload_arguments: [{ arg_type: arg_byvalue, arg_index: 4000000000 }]
functions:
  - name: vector
    execution_env: { grf_count: 1 }
kernels_misc_info:
  - name: vector
    args_info:
      - { index: 0, name: unused, address_qualifier: __global, type_name: 'int*;8' }";

    #[test]
    fn a_kernel_is_found_in_any_layout_and_spared_its_neighbours_damage() {
        let info = ZeInfo::new(EXAMPLE.as_bytes()).unwrap();
        let code = info.kernel(b"vector").unwrap();
        assert_eq!((code.registers, code.esimd, code.prints), (Some(256), Some(true), Some(true)));
        let found: Vec<_> =
            code.parameters.iter().map(|found| (found.kind, found.size, found.offset)).collect();
        let expected = [(ParameterKind::Pointer, 8, None), (ParameterKind::Value, 12, Some(40))];
        assert_eq!(found, expected.map(|(kind, size, offset)| (Some(kind), Some(size), offset)));

        std::assert_matches!(info.kernel(b"broken"), Err(Error::Damaged(..)));
        assert_eq!(info.kernel(b"endless"), Err(Error::TooMany(WHAT, "parameters")));
        assert_eq!(info.kernel(b"absent"), Ok(KernelCode::default()));
    }

    #[test]
    fn deep_nesting_needs_no_stack() {
        let text = format!("kernels:\n  - name: k\n    x:\n      {}1\n", "- ".repeat(100_000));
        let read = move || ZeInfo::new(text.as_bytes()).unwrap().kernel(b"k").unwrap_or_default();
        let thread = std::thread::Builder::new().stack_size(128 << 10).spawn(read).unwrap();
        assert_eq!(thread.join().unwrap(), KernelCode::default());
    }
}
