//! Arguments as Perfetto's debug annotations, with the values that it reads from the JSON.

use super::Packets;
use super::wire::{self, annotation, event, interned};
use crate::show::{Group, Scalar, Visitor};

pub(super) struct Annotations<'a> {
    pub packets: &'a mut Packets,
    pub args: &'a mut Vec<u8>,
    /// The groups that are open, each with the start of its annotation.
    pub open: &'a mut Vec<(Group, usize)>,
    /// The name of the next value.
    pub key: u64,
}

impl Annotations<'_> {
    #[inline]
    fn begin(&mut self) -> usize {
        let field = match self.open.last() {
            None => event::ANNOTATION,
            Some((Group::Struct, _)) => annotation::ENTRY,
            Some((Group::Array, _)) => return wire::open(self.args, annotation::ELEMENT),
        };
        let start = wire::open(self.args, field);
        wire::number(self.args, annotation::NAME_IID, self.key);
        start
    }
}

impl Visitor for Annotations<'_> {
    fn scalar(&mut self, scalar: Scalar) {
        let start = self.begin();
        let args = &mut *self.args;
        match scalar {
            Scalar::Unsigned(integer) if i64::try_from(integer).is_ok() => {
                wire::number(args, annotation::INT, integer);
            }
            Scalar::Signed(integer) => wire::number(args, annotation::INT, integer.cast_unsigned()),
            Scalar::Bool(truth) => wire::number(args, annotation::BOOL, truth),
            // Widening would turn 0.1 into 0.10000000149.
            Scalar::Single(number) if number.is_finite() => {
                wire::double(args, annotation::DOUBLE, scalar.spelling().parse().unwrap_or(number.into()));
            }
            Scalar::Double(number) if number.is_finite() => wire::double(args, annotation::DOUBLE, number),
            _ => wire::nested(args, annotation::STRING, |out| scalar.spell(out)),
        }
        wire::close(args, start);
    }

    #[inline]
    fn key(&mut self, name: &str) {
        self.key = self.packets.intern(interned::ANNOTATION_NAMES, name.as_bytes());
    }

    fn open(&mut self, group: Group) {
        let start = self.begin();
        self.open.push((group, start));
    }

    fn close(&mut self, _: Group) {
        if let Some((_, start)) = self.open.pop() {
            wire::close(self.args, start);
        }
    }
}
