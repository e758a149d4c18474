//! What SPIR-V says about its kernels and its specialisation constants.

mod index;
mod padding;
mod source;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use spirv::{Decoration, Op, StorageClass};
use zetrace_recording::{KernelCode, Number, Parameter, ParameterKind};

use crate::limits::{Budget, NameKey, text};
use crate::parameter::HANDLE_BYTES;
use crate::{Error, MAX_PARAMETERS};
use index::{Index, Instruction, WHAT};
use padding::Layouts;
use source::Sources;

/// The type and size of each specialisation constant.
pub(crate) type Constants = HashMap<u32, (Number, usize)>;

pub(crate) fn read(code: &[u8]) -> Result<(HashMap<NameKey, KernelCode>, Constants), Error> {
    let index = Index::new(code)?;
    let constants = index.decorated(Decoration::SpecId).filter_map(|decoration| {
        let (number, size) = scalar(index.operand(index.operand(decoration, 1)?, 1)?)?;
        Some((decoration.word(3)?, (number, size as usize)))
    });
    let esimd: HashSet<_> = index
        .decorated(Decoration::VectorComputeFunctionINTEL)
        .map(|decoration| decoration.word(1))
        .collect();

    let sources = Sources::new(&index, &mut Budget::with_input(WHAT, code.len()))?;
    let (mut layouts, mut budget) = (Layouts::new(&index), Budget::new(WHAT));
    let mut kernels = HashMap::new();
    for &entry in &index.kernels {
        let Some(function) = index.operand(entry, 2) else { continue };
        let name = NameKey::of(entry.string(3));
        let kernel = KernelCode {
            parameters: parameters(&index, &mut layouts, function, &mut budget)?,
            esimd: Some(esimd.contains(&entry.word(2))),
            source: sources.of(name, function, &mut budget)?,
            ..KernelCode::default()
        };
        budget.spend(size_of::<KernelCode>())?;
        kernels.insert(name, kernel);
    }
    Ok((kernels, constants.collect()))
}

fn parameters(
    index: &Index,
    layouts: &mut Layouts,
    function: Instruction,
    budget: &mut Budget,
) -> Result<Vec<Parameter>, Error> {
    let mut parameters = Vec::new();
    for instruction in index.after(function) {
        budget.spend(size_of::<Parameter>())?;
        match instruction.op() {
            Some(Op::Line | Op::NoLine) => {}
            Some(Op::FunctionParameter) if parameters.len() == MAX_PARAMETERS => return Ok(Vec::new()),
            Some(Op::FunctionParameter) => {
                let name = instruction.word(2).and_then(|id| index.name(id)).and_then(text);
                budget.spend(name.as_ref().map_or(0, String::len))?;
                let ty = index.operand(instruction, 1);
                let typed = ty.and_then(of_type).unwrap_or_default();
                let is_struct = |ty: &Instruction| {
                    ty.op() == Some(Op::TypePointer) && typed.kind == Some(ParameterKind::Value)
                };
                let padding =
                    ty.filter(is_struct).and_then(|ty| layouts.padding(ty.word(3)?)).unwrap_or_default();
                parameters.push(Parameter { name, padding, ..typed });
            }
            _ => break,
        }
    }
    Ok(parameters)
}

fn of_type(ty: Instruction) -> Option<Parameter> {
    let (kind, size) = match ty.op()? {
        Op::TypeImage => (ParameterKind::Image, Some(HANDLE_BYTES)),
        Op::TypeSampler => (ParameterKind::Sampler, Some(HANDLE_BYTES)),
        Op::TypePointer | Op::TypeUntypedPointerKHR => match StorageClass::from_u32(ty.word(2)?)? {
            StorageClass::Workgroup => (ParameterKind::Local, Some(0)),
            // This is how a struct is passed by value.
            StorageClass::Function => (ParameterKind::Value, None),
            _ => (ParameterKind::Pointer, Some(HANDLE_BYTES)),
        },
        _ => (ParameterKind::Value, scalar(ty).map(|(_, size)| size)),
    };
    Some(Parameter {
        kind: Some(kind),
        size,
        number: scalar(ty).map(|found| found.0),
        ..Parameter::default()
    })
}

fn scalar(ty: Instruction) -> Option<(Number, u32)> {
    let size = || ty.word(2).filter(|bits| [8, 16, 32, 64].contains(bits)).map(|bits| bits / u8::BITS);
    match ty.op()? {
        Op::TypeBool => Some((Number::Unsigned, 1)),
        Op::TypeInt => Some((Number::Integer, size()?)),
        // A further operand names an encoding other than IEEE 754's.
        Op::TypeFloat if ty.word(3).is_none() => Some((Number::Float, size()?)),
        _ => None,
    }
}
