//! Which bytes of a struct hold no value. C++ leaves them uninitialised, so they differ between equal launches.
//!
//! Types are laid out as OpenCL C says. Where that would not give C++'s layout, as for an empty member, Clang fills
//! the gap with an array of bytes, which only its place tells from a member.

use std::collections::{HashMap, HashSet};

use spirv::{Decoration, Op};

use super::index::{Index, Instruction, WHAT};
use super::scalar;
use crate::limits::Budget;
use crate::parameter::HANDLE_BYTES;

/// What Intel's devices take for all of a kernel's arguments. Nothing is said about a larger type.
const MAX_BYTES: usize = 4096;

#[derive(Clone, Copy)]
struct Layout {
    size: usize,
    alignment: usize,
    /// The alignment that it would have if nothing in it were packed.
    natural_alignment: usize,
    has_padding: bool,
    is_byte_array: bool,
}

impl Layout {
    fn plain(size: usize) -> Self {
        Self { size, alignment: size, natural_alignment: size, has_padding: false, is_byte_array: false }
    }
}

/// A member or an element.
struct Part {
    ty: u32,
    offset: usize,
    layout: Layout,
}

pub(super) struct Layouts<'i, 'a> {
    index: &'i Index<'a>,
    packed: HashSet<u32>,
    aggregates: HashMap<u32, Layout>,
    budget: Budget,
}

impl<'i, 'a> Layouts<'i, 'a> {
    pub fn new(index: &'i Index<'a>) -> Self {
        let packed = index.decorated(Decoration::CPacked).filter_map(|found| found.word(1)).collect();
        let mut layouts = Self { index, packed, aggregates: HashMap::new(), budget: Budget::new(WHAT) };
        // A type is defined before those that contain it.
        for &ty in &index.aggregates {
            let layout = if ty.op() == Some(Op::TypeArray) {
                layouts.lay_out_array(ty)
            } else {
                layouts.lay_out_struct(ty).map(|(layout, _)| layout)
            };
            layouts.aggregates.extend(ty.word(1).zip(layout.filter(|it| (1..=MAX_BYTES).contains(&it.size))));
        }
        layouts
    }

    /// For each byte of a type, whether it is padding. `None` if none is, or if the layout is not known.
    pub fn padding(&mut self, ty: u32) -> Option<Vec<bool>> {
        let layout = self.of(ty).filter(|layout| layout.has_padding)?;
        let mut padding = vec![true; layout.size];
        let mut open = vec![Part { ty, offset: 0, layout }];
        while let Some(Part { ty, offset, layout }) = open.pop() {
            self.budget.spend(layout.size).ok()?;
            if layout.has_padding {
                let parts = self.parts(self.index.definition(ty)?)?;
                self.budget.spend(size_of_val(&parts[..])).ok()?;
                open.extend(parts.into_iter().map(|part| Part { offset: offset + part.offset, ..part }));
            } else {
                padding.iter_mut().skip(offset).take(layout.size).for_each(|byte| *byte = false);
            }
        }
        Some(padding)
    }

    fn of(&self, id: u32) -> Option<Layout> {
        let ty = self.index.definition(id)?;
        let size = match ty.op()? {
            Op::TypeStruct | Op::TypeArray => return self.aggregates.get(&id).copied(),
            Op::TypePointer | Op::TypeUntypedPointerKHR => HANDLE_BYTES as usize,
            Op::TypeVector => {
                scalar(self.index.operand(ty, 2)?)?.1 as usize * (ty.word(3)? as usize).next_power_of_two()
            }
            _ => scalar(ty)?.1 as usize,
        };
        Some(Layout::plain(size))
    }

    fn parts(&self, ty: Instruction) -> Option<Vec<Part>> {
        if ty.op()? != Op::TypeArray {
            return self.lay_out_struct(ty).map(|(_, members)| members);
        }
        let (whole, ty) = (self.of(ty.word(1)?)?, ty.word(2)?);
        let layout = self.of(ty)?;
        Some((0..whole.size).step_by(layout.size).map(|offset| Part { ty, offset, layout }).collect())
    }

    fn lay_out_array(&self, ty: Instruction) -> Option<Layout> {
        let element = self.of(ty.word(2)?)?;
        let length = self.index.operand(ty, 3).filter(|length| length.op() == Some(Op::Constant))?;
        let size = element.size.checked_mul(length.word(3)? as usize)?;
        Some(Layout {
            size,
            is_byte_array: self.index.operand(ty, 2)?.op()? == Op::TypeInt && element.size == 1,
            ..element
        })
    }

    /// With the members that hold values.
    fn lay_out_struct(&self, ty: Instruction) -> Option<(Layout, Vec<Part>)> {
        let is_packed = self.packed.contains(&ty.word(1)?);
        let (mut whole, mut members) = (Layout { size: 0, ..Layout::plain(1) }, Vec::new());
        for member in (2..).map_while(|word| ty.word(word)) {
            let layout = self.of(member).filter(|layout| layout.size <= MAX_BYTES)?;
            let alignment = if is_packed { 1 } else { layout.alignment };
            let offset = whole.size.next_multiple_of(alignment);
            whole.size = offset + layout.size;
            whole.alignment = whole.alignment.max(alignment);
            whole.natural_alignment = whole.natural_alignment.max(layout.natural_alignment);
            members.push(Part { ty: member, offset, layout });
        }
        whole.size = whole.size.next_multiple_of(whole.alignment);
        let next_alignments: Vec<_> =
            members.iter().skip(1).map(|next| next.layout.natural_alignment).collect();
        let mut next_alignments = next_alignments.into_iter();
        members
            .retain(|member| !is_filler(member, next_alignments.next().unwrap_or(whole.natural_alignment)));
        whole.has_padding = members.iter().any(|member| member.layout.has_padding)
            || members.iter().map(|member| member.layout.size).sum::<usize>() < whole.size;
        Some((whole, members))
    }
}

/// Whether it is bytes that just lead up to the alignment of what follows.
fn is_filler(Part { offset, layout, .. }: &Part, next_alignment: usize) -> bool {
    layout.is_byte_array
        && next_alignment > 1
        && offset + layout.size == (offset + 1).next_multiple_of(next_alignment)
}
