//! Turns the values of a call into fields: nested names become paths, and addresses and handles lose their values.

use core::fmt::NumBuffer;
use std::io::Write;
use std::ops::Range;

use ddi_tables::POINTER_BYTES;
use rustc_hash::{FxHashMap, FxHashSet};
use zetrace_timeline::kernels::{Argument, Launch, Module};
use zetrace_timeline::show::{Group, Scalar, Visitor};
use zetrace_timeline::{Allocation, CallView, ObjectName, Pointer};

use crate::run::{EntryId, Field, Run, Scope, Value};
use crate::spelling::read_bare;
use crate::symbols::{Interner, Kind, LabelId, Symbol};

/// Where Linux puts a position-independent program, its heap, its mappings and its stacks.
const HOST_ADDRESSES: Range<u64> = 0x5500_0000_0000..0x8000_0000_0000;
/// Two small integers side by side can lie there too, but an address seldom has a lower half below this.
const MIN_LOWER_HALF: u32 = 1 << 20;
/// Where the process is known to have memory, only the head of an arena is below this.
const MIN_LOWER_HALF_IN_KNOWN_REGION: u32 = 0x800;
const WORD_BYTES: usize = 4;
const LAUNCH_PARTS: [&str; 4] = ["group_count", "group_size", "global_offset", "module"];

/// The run that is being read, and the fields of its next entry.
pub struct Builder<'s> {
    pub run: Run,
    pub interner: Interner<'s>,
    pub fields: Vec<Field>,
    /// The entries of handles, and of allocations under [`allocation_name`].
    pub known: FxHashMap<ObjectName, EntryId>,
    /// The upper halves of the host addresses seen so far.
    regions: FxHashSet<u32>,
    launch_keys: Vec<Symbol>,
}

pub fn allocation_name(allocation: &Allocation) -> ObjectName {
    ObjectName { stem: "alloc", number: allocation.id.0 }
}

impl<'s> Builder<'s> {
    pub fn new(run: Run, interner: Interner<'s>) -> Self {
        Self {
            run,
            interner,
            fields: Vec::new(),
            known: FxHashMap::default(),
            regions: FxHashSet::default(),
            launch_keys: Vec::new(),
        }
    }

    /// Makes an entry of the fields so far.
    #[inline]
    pub fn push(&mut self, label: LabelId) -> EntryId {
        let id = self.run.push(label, &self.fields);
        self.fields.clear();
        id
    }

    pub fn name(&mut self, id: EntryId, name: ObjectName) {
        self.known.insert(name, id);
        self.run.names.insert(id, name.to_string());
    }

    pub fn word(&mut self, word: &str) -> Value {
        Value::Word(self.interner.text(word))
    }

    /// Notes where a call's pointers and handles lie.
    pub fn note_addresses(&mut self, call: &CallView) {
        let words = call.function.params.fields.iter().filter_map(|param| call.param(param.name)?.word());
        self.regions.extend(
            words.filter(|word| HOST_ADDRESSES.contains(word)).map(|word| (word >> u32::BITS) as u32),
        );
    }

    /// A visitor that adds fields.
    pub fn visitor<'a>(&'a mut self, call: &'a CallView<'a>) -> Flatten<'a, 's> {
        Flatten { builder: self, call, path: Vec::new(), open: Vec::new() }
    }

    fn object(&mut self, name: ObjectName, offset: u64) -> Value {
        match self.known.get(&name) {
            Some(&id) => Value::Reference(id, offset),
            // Every run finds these in the same order.
            None if matches!(name.stem, "device" | "driver") => self.word(&name.to_string()),
            None if self.run.scope == Scope::Work => self.word(name.stem),
            None => {
                let id = self.run.push(self.interner.label(Kind::Handle, "", name.stem), &[]);
                self.run.objects.push(id);
                self.name(id, name);
                Value::Reference(id, offset)
            }
        }
    }

    #[inline]
    fn value(&mut self, scalar: Scalar) -> Value {
        match scalar {
            Scalar::Unsigned(number) | Scalar::Hex(number) if self.is_host_address(number) => {
                self.word("host")
            }
            Scalar::Unsigned(number) => Value::Unsigned(number),
            Scalar::Hex(number) => Value::Hex(number),
            Scalar::Signed(number) => u64::try_from(number)
                .map_or(Value::Negative(number), |number| self.value(Scalar::Unsigned(number))),
            Scalar::Single(number) if number.is_finite() => Value::Single(number.to_bits()),
            Scalar::Double(number) if number.is_finite() => Value::Double(number.to_bits()),
            Scalar::Name(name) if name.is_ascii() && name.starts_with(char::is_alphabetic) => self.word(name),
            Scalar::Object(name) => self.object(name, 0),
            Scalar::Pointer(Pointer::Into(allocation, offset)) => {
                self.object(allocation_name(&allocation), offset)
            }
            Scalar::Pointer(Pointer::Null) => self.word("NULL"),
            Scalar::Pointer(Pointer::Other(address)) => {
                self.regions.insert((address >> u32::BITS) as u32);
                self.word("host")
            }
            Scalar::Text(text, false) => Value::Text(self.interner.text(text)),
            Scalar::Name(_) | Scalar::Text(..) | Scalar::Bytes(..) => {
                Value::Text(self.interner.text(scalar.spelling()))
            }
            _ => read_bare(&scalar.spelling(), &mut self.interner),
        }
    }

    #[inline]
    fn is_host_address(&self, word: u64) -> bool {
        HOST_ADDRESSES.contains(&word)
            && (word as u32 >= MIN_LOWER_HALF
                || word as u32 >= MIN_LOWER_HALF_IN_KNOWN_REGION
                    && self.regions.contains(&((word >> u32::BITS) as u32)))
    }
}

/// Adds a field for each scalar that it is given, under a path such as `desc.pNext.inputSizes[1]`.
pub struct Flatten<'a, 's> {
    builder: &'a mut Builder<'s>,
    call: &'a CallView<'a>,
    path: Vec<u8>,
    /// For each open group, the length of its path, and for an array its next index.
    open: Vec<(usize, Option<usize>)>,
}

impl Flatten<'_, '_> {
    /// Adds a field with a name that is not nested.
    #[inline]
    pub fn put(&mut self, key: &str, scalar: Scalar) {
        let field = (self.builder.interner.text(key), self.builder.value(scalar));
        self.builder.fields.push(field);
    }

    /// Adds a parameter under another name.
    pub fn put_param(&mut self, key: &str, param: &str) {
        if let Some(scalar) = self.call.param(param).and_then(|value| self.call.scalar(value)) {
            self.put(key, scalar);
        }
    }

    pub fn put_launch(&mut self, launch: &Launch) {
        let shape = [(launch.group_count, 1), (launch.group_size, 1), (Some(launch.global_offset), 0)];
        for (part, (triple, unused)) in shape.into_iter().enumerate() {
            let value = match triple {
                Some([x, y, z]) if [y, z] == [unused; 2] => Value::Unsigned(x.into()),
                Some([x, y, z]) => self.builder.word(&format!("[{x},{y},{z}]")),
                None => continue,
            };
            self.add_part(part, value);
        }
        let parameters = &launch.kernel.description.found.code.parameters;
        for (index, argument) in launch.arguments.iter().flatten().enumerate() {
            let parameter = parameters.get(index).filter(|_| self.builder.run.scope == Scope::Work);
            let cleared = parameter.and_then(|parameter| argument.without_padding(parameter));
            let (part, argument) = (LAUNCH_PARTS.len() + index, cleared.as_ref().unwrap_or(argument));
            if let Argument::Scalar(scalar) = argument {
                let value = self.builder.value(*scalar);
                self.add_part(part, value);
            } else {
                self.enter_part(part);
                argument.show(self);
            }
        }
        if let Some(module) = launch.kernel.description.module.as_ref().and_then(|module| module.object) {
            let value = self.builder.object(module, 0);
            self.add_part(shape.len(), value);
        }
    }

    /// `part` counts through [`LAUNCH_PARTS`] and on through the arguments.
    fn enter_part(&mut self, part: usize) {
        self.key(LAUNCH_PARTS.get(part).unwrap_or(&"arg"));
        if let Some(index) = part.checked_sub(LAUNCH_PARTS.len()) {
            self.path.extend_from_slice(index.format_into(&mut NumBuffer::new()).as_bytes());
        }
    }

    /// Launches are most of a large run, so the names of their parts are kept.
    #[inline]
    fn add_part(&mut self, part: usize, value: Value) {
        if !self.open.is_empty() {
            self.enter_part(part);
            return self.add(value);
        }
        while self.builder.launch_keys.len() <= part {
            self.enter_part(self.builder.launch_keys.len());
            self.builder.launch_keys.push(self.builder.interner.text(&self.path));
        }
        self.builder.fields.push((self.builder.launch_keys[part], value));
    }

    pub fn put_module(&mut self, module: &Module) {
        self.known("build_flags", module.flags.as_deref().map(Scalar::text));
        self.known("format", module.format);
        self.known("size", module.found.size.map(Scalar::Unsigned));
        self.known("hash", module.found.hash.map(|hash| format!("{hash:032x}")).as_deref().map(Scalar::text));
        for constant in &module.found.constants {
            self.entry(&format!("constant{}", constant.id), Scalar::Bytes(&constant.bytes, false));
        }
    }

    #[inline]
    fn add(&mut self, value: Value) {
        self.builder.fields.push((self.builder.interner.text(&self.path), value));
    }

    #[inline]
    fn next_element(&mut self) {
        if let Some((len, Some(index))) = self.open.last_mut() {
            self.path.truncate(*len);
            // Writing to a vector cannot fail.
            _ = write!(self.path, "[{index}]");
            *index += 1;
        }
    }

    /// Bytes of unknown type, as the pointers in them and words between these. Noise in one word then hides no other.
    fn bytes(&mut self, bytes: &[u8]) {
        let (len, mut at) = (self.path.len(), 0);
        while at < bytes.len() {
            let rest = &bytes[at..];
            let address =
                rest.first_chunk().map(|word| u64::from_le_bytes(*word)).filter(|_| at % POINTER_BYTES == 0);
            let (scalar, size) = match address.map(|address| self.call.pointer(address)) {
                Some(pointer @ Pointer::Into(..)) => (Scalar::Pointer(pointer), POINTER_BYTES),
                Some(Pointer::Other(word)) if self.builder.is_host_address(word) => {
                    (Scalar::Hex(word), POINTER_BYTES)
                }
                _ => {
                    let word =
                        rest.iter().take(WORD_BYTES).rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
                    (Scalar::Hex(word), WORD_BYTES)
                }
            };
            self.path.truncate(len);
            if size < bytes.len() {
                self.path.push(b'+');
                self.path.extend_from_slice(at.format_into(&mut NumBuffer::new()).as_bytes());
            }
            let value = self.builder.value(scalar);
            self.add(value);
            at += size;
        }
    }
}

impl Visitor for Flatten<'_, '_> {
    #[inline]
    fn scalar(&mut self, scalar: Scalar) {
        self.next_element();
        match scalar {
            _ if self.path.ends_with(b"stype") && matches!(scalar, Scalar::Name(_)) => {}
            Scalar::Pointer(Pointer::Null) if self.path.ends_with(b"pNext") => {}
            Scalar::Bytes(bytes, _) => self.bytes(bytes),
            _ => {
                let value = self.builder.value(scalar);
                self.add(value);
            }
        }
    }

    #[inline]
    fn key(&mut self, name: &str) {
        self.path.truncate(self.open.last().map_or(0, |group| group.0));
        self.path.extend((!self.path.is_empty()).then_some(b'.'));
        self.path.extend_from_slice(name.as_bytes());
    }

    #[inline]
    fn open(&mut self, group: Group) {
        self.next_element();
        self.open.push((self.path.len(), (group == Group::Array).then_some(0)));
    }

    #[inline]
    fn close(&mut self, _: Group) {
        self.open.pop();
    }
}
