//! Names for handles: the kind's stem and a number, counted in the order of first sight.

use std::fmt;

use ddi_tables::{Access, HandleKind, Role, Schema, Type};
use rustc_hash::FxHashMap;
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectName {
    /// Its kind.
    pub stem: &'static str,
    /// Its number among that kind, from 1.
    pub number: u64,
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

pub(super) struct Handles {
    schema: &'static Schema,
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
        Self {
            schema,
            newest: FxHashMap::default(),
            replaced: Retired::new(),
            counts: vec![0; schema.handles.len()],
            destroyed: 0,
            forget_at: 2 * DESTROYED_KEPT as usize,
            changed: Vec::new(),
        }
    }

    #[inline]
    pub fn name(&self, kind: HandleKind, value: u64, at: Ticks) -> Option<ObjectName> {
        let newest = self.newest.get(&(kind, value))?;
        let earlier =
            || self.replaced.alive_at(at).find(|(key, _)| *key == (kind, value)).map(|entry| entry.1);
        let number = if newest.born <= at { newest.number } else { earlier().unwrap_or(newest.number) };
        Some(ObjectName { stem: self.schema.handles[kind.index()], number })
    }

    /// The name of the handle that a value holds.
    pub fn name_of(&self, value: Value, at: Ticks) -> Option<ObjectName> {
        let Shape::Typed(&Type::Handle(kind)) = value.shape() else { return None };
        self.name(kind, value.word()?, at)
    }

    #[inline]
    pub fn track(&mut self, call: RawCall, step: &Step) {
        let (function, succeeded) = (call.function(), call.succeeded());
        let usage = |at, role, returned| Use { at, end: call.end(), role, returned, step };
        for param in function.params.fields.iter().filter(|param| may_hold_handles(&param.ty)) {
            let role = if succeeded { param.role } else { Role::Uses };
            let returned = succeeded && param.access != Access::In;
            self.visit(call.params().member(param), usage(call.time_of(param), role, returned), 0);
        }
        if let (&Type::Handle(kind), Some(returned)) = (&function.returns, call.call.returned) {
            self.see((kind, returned.value), usage(returned.end, Role::Uses, true));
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
                for field in layout.fields.iter().filter(|field| may_hold_handles(&field.ty)) {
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

#[inline]
fn may_hold_handles(ty: &Type) -> bool {
    match ty {
        Type::Pointer(element, _) | Type::Array(element, _) => may_hold_handles(element),
        _ => matches!(ty, Type::Handle(_) | Type::Struct(_) | Type::Next(_)),
    }
}
