//! Names for handles: the kind's stem and a number, counted in the order of first sight.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};

use ddi_tables::{Access, Field, Function, HandleKind, Layout, Role, Schema, Type};
use rustc_hash::{FxBuildHasher, FxHashMap};
use zetrace_recording::Ticks;
use zetrace_recording::read::Step;

use super::retired::{OpenStarts, Retired};
use crate::Value;
use crate::call::RawCall;
use crate::show::MAX_NESTING;
use crate::value::Shape;

/// The names of at least this many destroyed objects are kept, so that a stale handle shows what it was.
const DESTROYED_KEPT: u64 = 1 << 15;

/// The name of one object, such as `kernel3`.
#[derive(Clone, Copy, Debug, Eq, PartialOrd, Ord)]
pub struct ObjectName {
    /// Its kind.
    pub stem: &'static str,
    /// Its number among that kind, from 1.
    pub number: u64,
}

// Names are the keys of most maps. These two spare them reading the stem's text.
impl PartialEq for ObjectName {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number && (std::ptr::eq(self.stem, other.stem) || self.stem == other.stem)
    }
}

impl Hash for ObjectName {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.number ^ (self.stem.len() as u64) << u32::BITS);
    }
}

impl fmt::Display for ObjectName {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}{}", self.stem, self.number)
    }
}

/// What a call did with an object, beyond using it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// It made it.
    Created,
    /// It ended its life.
    Destroyed,
    /// It was given its handle after the call that destroyed it had returned.
    Stale,
}

type Key = (HandleKind, u64);

#[derive(Clone, Copy)]
struct Object {
    number: u64,
    born: Ticks,
    /// When it was destroyed, and how many objects were before it.
    destroyed: Option<(Ticks, u64)>,
}

#[derive(Clone, Copy)]
struct Recent {
    key: Key,
    number: u64,
    born: Ticks,
}

const RECENT_BITS: u32 = 9;
/// No object has the null handle.
const VACANT: Recent = Recent { key: (HandleKind(0), 0), number: 0, born: Ticks(0) };

#[inline(always)]
fn place((_, value): Key) -> usize {
    FxBuildHasher.hash_one(value) as usize % (1 << RECENT_BITS)
}

pub(super) struct Handles {
    schema: &'static Schema,
    /// By function: its parameters that may hold handles.
    holders: Vec<Box<[&'static Field]>>,
    /// Some of `newest` that are alive, each in its [`place`].
    recent: Box<[Recent; 1 << RECENT_BITS]>,
    /// The newest object of each value.
    newest: FxHashMap<Key, Object>,
    replaced: Retired<(Key, u64)>,
    counts: Vec<u64>,
    destroyed: u64,
    forget_at: usize,
    /// By the last call.
    pub changed: Vec<(ObjectName, Change)>,
}

/// What one parameter does with the handles in it.
#[derive(Clone, Copy)]
struct Use<'a> {
    at: Ticks,
    end: Ticks,
    role: Role,
    returned: bool,
    step: &'a Step<'a>,
}

impl Handles {
    pub fn new(schema: &'static Schema) -> Self {
        // Most launches point to a struct of plain numbers.
        let is_plain = |param: &Field| match param.ty {
            Type::Struct(id) | Type::Pointer(&Type::Struct(id), _) => {
                holders(&schema.structs[id.index()].layout).next().is_none()
            }
            _ => false,
        };
        let params_with_handles = |function: &'static Function| {
            holders(&function.params).filter(|param| !is_plain(param)).collect()
        };
        Self {
            schema,
            holders: schema.functions.iter().map(params_with_handles).collect(),
            recent: Box::new([VACANT; _]),
            newest: FxHashMap::default(),
            replaced: Retired::new(),
            counts: vec![0; schema.handles.len()],
            destroyed: 0,
            forget_at: 2 * DESTROYED_KEPT as usize,
            changed: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn name(&self, kind: HandleKind, value: u64, at: Ticks) -> Option<ObjectName> {
        let number = match &self.recent[place((kind, value))] {
            _ if value == 0 => return None,
            recent if recent.key == (kind, value) && recent.born <= at => recent.number,
            _ => self.number(kind, value, at)?,
        };
        Some(ObjectName { stem: self.schema.handles[kind.index()], number })
    }

    fn number(&self, kind: HandleKind, value: u64, at: Ticks) -> Option<u64> {
        let newest = self.newest.get(&(kind, value))?;
        let earlier =
            || self.replaced.alive_at(at).find(|(key, _)| *key == (kind, value)).map(|entry| entry.1);
        Some(if newest.born <= at { newest.number } else { earlier().unwrap_or(newest.number) })
    }

    /// The name of the handle that a value holds.
    #[inline]
    pub fn name_of(&self, value: Value, at: Ticks) -> Option<ObjectName> {
        let Shape::Typed(&Type::Handle(kind)) = value.shape() else { return None };
        self.name(kind, value.word()?, at)
    }

    #[inline(always)]
    pub fn track(&mut self, call: RawCall, step: &Step) {
        let holders = &self.holders[call.call.function.index()];
        if !holders.iter().all(|param| self.changes_nothing(call, param))
            || matches!(call.function().returns, Type::Handle(_))
        {
            self.track_changes(call, step);
        }
    }

    #[inline(never)]
    fn track_changes(&mut self, call: RawCall, step: &Step) {
        let (function, succeeded) = (call.function(), call.succeeded());
        let usage = |at, role, returned| Use { at, end: call.end(), role, returned, step };
        for param in holders(&function.params) {
            let role = if succeeded { param.role } else { Role::Uses };
            let returned = succeeded && param.access != Access::In;
            self.visit(call.params().member(param), usage(call.time_of(param), role, returned), 0);
        }
        if let (&Type::Handle(kind), Some(returned)) = (&function.returns, call.call.returned) {
            self.see((kind, returned.value), usage(returned.end, Role::Uses, true));
        }
    }

    /// The short way for the commonest parameters: a null one, or a live handle that was used lately.
    #[inline(always)]
    fn changes_nothing(&self, call: RawCall, param: &Field) -> bool {
        match (&param.ty, call.word_at(param.offset)) {
            (Type::Handle(_) | Type::Pointer(..) | Type::Next(_), Some(0)) => true,
            (&Type::Handle(kind), Some(value)) => {
                let is_plain = param.access == Access::In && param.role != Role::Releases;
                is_plain && self.recent[place((kind, value))].key == (kind, value)
            }
            _ => false,
        }
    }

    #[inline]
    fn visit(&mut self, value: Value, usage: Use, depth: usize) {
        match value.shape() {
            Shape::Typed(&Type::Handle(kind)) => self.see((kind, value.word().unwrap_or(0)), usage),
            _ if depth < MAX_NESTING => self.visit_inside(value, usage, depth + 1),
            _ => {}
        }
    }

    fn visit_inside(&mut self, value: Value, usage: Use, depth: usize) {
        match value.shape() {
            Shape::Fields(_, layout) => {
                for field in holders(layout) {
                    self.visit(value.member(field), Use { role: field.role, ..usage }, depth);
                }
            }
            Shape::Typed(Type::Next(_)) => {
                value
                    .target()
                    .or_else(|| value.next_link())
                    .into_iter()
                    .for_each(|link| self.visit(link, usage, depth));
            }
            Shape::Typed(_) => value.elements().for_each(|element| self.visit(element, usage, depth)),
        }
    }

    #[inline]
    fn see(&mut self, key: Key, usage: Use) {
        if key.1 == 0 {
            return;
        }
        let name = |number| ObjectName { stem: self.schema.handles[key.0.index()], number };
        let recent = &mut self.recent[place(key)];
        *recent = VACANT;
        match self.newest.get_mut(&key) {
            Some(known) if !usage.returned && known.destroyed.is_some_and(|(at, _)| at <= usage.at) => {
                self.changed.push((name(known.number), Change::Stale));
            }
            Some(known) if usage.returned && (usage.role == Role::Creates || known.destroyed.is_some()) => {
                self.replaced.push(known.born..=usage.at, (key, known.number), usage.step);
                self.add(key, usage);
            }
            Some(known) if usage.role == Role::Releases && known.born <= usage.at => {
                known.destroyed = Some((usage.end, self.destroyed));
                self.destroyed += 1;
                self.changed.push((name(known.number), Change::Destroyed));
            }
            Some(&mut Object { number, born, destroyed: None }) => *recent = Recent { key, number, born },
            Some(_) => {}
            None => {
                self.add(key, usage);
                self.see(key, Use { returned: false, ..usage });
            }
        }
    }

    fn add(&mut self, key: Key, usage: Use) {
        let (born, step) = (if usage.returned { usage.at } else { Ticks(0) }, usage.step);
        if self.newest.len() >= self.forget_at {
            let (starts, recent) = (OpenStarts::new(step), self.destroyed.saturating_sub(DESTROYED_KEPT));
            self.newest.retain(|_, object| {
                object
                    .destroyed
                    .is_none_or(|(at, order)| order >= recent || starts.any_in(&(object.born..=at)))
            });
            self.forget_at = self.forget_at.max(self.newest.len() * 3 / 2);
        }
        let count = &mut self.counts[key.0.index()];
        *count += 1;
        self.newest.insert(key, Object { number: *count, born, destroyed: None });
        if usage.returned && usage.role == Role::Creates {
            let stem = self.schema.handles[key.0.index()];
            self.changed.push((ObjectName { stem, number: *count }, Change::Created));
        }
    }
}

fn holders(layout: &'static Layout) -> impl Iterator<Item = &'static Field> {
    layout.fields.iter().filter(|field| may_hold_handles(&field.ty))
}

#[inline]
fn may_hold_handles(ty: &Type) -> bool {
    match ty {
        Type::Pointer(element, _) | Type::Array(element, _) => may_hold_handles(element),
        _ => matches!(ty, Type::Handle(_) | Type::Struct(_) | Type::Next(_)),
    }
}
