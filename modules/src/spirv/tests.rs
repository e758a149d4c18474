//! SPIR-V that is assembled here, for what OpenCL C cannot say.

use spirv::{ExecutionModel, MAGIC_NUMBER};

use super::*;

const BYTE: u32 = 1;
const INT: u32 = 2;
const LONG: u32 = 3;
const FOUR_BYTES: u32 = 4;
const EIGHT_BYTES: u32 = 5;
const TWO_STRUCTS: u32 = 6;
const THREE_INTS: u32 = 7;

fn string(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((text.len() + 1).next_multiple_of(4), 0);
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

fn assemble(instructions: &[(Op, &[u32], Option<&str>)]) -> Vec<u8> {
    let mut words = vec![MAGIC_NUMBER, 0x0001_0000, 0, 100, 0];
    for &(op, operands, text) in instructions {
        let text = text.map_or_default(string);
        words.push(((1 + operands.len() + text.len()) as u32) << 16 | op as u32);
        words.extend(operands.iter().chain(&text));
    }
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn example() -> Vec<u8> {
    const KERNEL: u32 = ExecutionModel::Kernel as u32;
    assemble(&[
        (Op::ExtInstImport, &[30], Some("NonSemantic.Shader.DebugInfo.200")),
        (Op::EntryPoint, &[KERNEL, 10], Some("vector")),
        (Op::EntryPoint, &[KERNEL, 20], Some("plain")),
        (Op::String, &[31], Some("a.cpp")),
        (Op::String, &[32], Some("operator()")),
        (Op::String, &[33], Some("plain")),
        (Op::Name, &[11], Some("count")),
        (Op::Decorate, &[10, Decoration::VectorComputeFunctionINTEL as u32], None),
        (Op::Decorate, &[5, Decoration::SpecId as u32, 42], None),
        (Op::TypeInt, &[1, 32, 0], None),
        (Op::TypeFloat, &[2, 64], None),
        (Op::TypePointer, &[3, StorageClass::Workgroup as u32, 1], None),
        (Op::TypeStruct, &[6, 1, 2], None),
        (Op::TypePointer, &[7, StorageClass::Function as u32, 6], None),
        (Op::SpecConstant, &[2, 5, 0, 0], None),
        (Op::Constant, &[1, 34, 7], None),
        (Op::Constant, &[1, 35, 3], None),
        (Op::ExtInst, &[0, 36, 30, 35, 31], None),
        (Op::ExtInst, &[0, 37, 30, 20, 32, 0, 36, 34, 35, 0, 33, 0, 0], None),
        (Op::Function, &[0, 10, 0, 0], None),
        (Op::FunctionParameter, &[1, 11], None),
        (Op::FunctionParameter, &[3, 12], None),
        (Op::FunctionEnd, &[], None),
        (Op::Function, &[0, 20, 0, 0], None),
        (Op::FunctionParameter, &[7, 21], None),
        (Op::Line, &[31, 8, 5], None),
        (Op::Return, &[], None),
        (Op::FunctionEnd, &[], None),
    ])
}

#[test]
fn kernels_have_their_parameters_their_mode_and_their_source() {
    let (kernels, constants) = read(&example()).unwrap();
    assert_eq!(constants, [(42, (Number::Float, 8))].into());

    let (vector, plain) = (&kernels[&NameKey::of(b"vector")], &kernels[&NameKey::of(b"plain")]);
    assert_eq!((vector.esimd, plain.esimd, &vector.source), (Some(true), Some(false), &None));
    let [count, scratch] = &vector.parameters[..] else { panic!("{vector:?}") };
    assert_eq!(
        (count.name.as_deref(), count.size, count.number),
        (Some("count"), Some(4), Some(Number::Integer))
    );
    assert_eq!((scratch.kind, &scratch.name), (Some(ParameterKind::Local), &None));

    let source = plain.source.clone().unwrap();
    assert_eq!((source.file.unwrap(), source.function.unwrap()), ("a.cpp".into(), "operator()".into()));
    assert_eq!((source.line, source.column, source.entry), (Some(7), Some(3), Some((8, 5))));
}

/// The padding of a kernel's one parameter, a struct of these members, with `x` for each byte of it.
fn padding_of(members: &[u32], is_packed: bool) -> String {
    let packed = [if is_packed { 20 } else { 99 }, Decoration::CPacked as u32];
    let code = assemble(&[
        (Op::EntryPoint, &[ExecutionModel::Kernel as u32, 30], Some("k")),
        (Op::Decorate, &packed, None),
        (Op::TypeInt, &[BYTE, 8, 0], None),
        (Op::TypeInt, &[INT, 32, 0], None),
        (Op::TypeInt, &[LONG, 64, 0], None),
        (Op::Constant, &[INT, 10, 2], None),
        (Op::Constant, &[INT, 11, 4], None),
        (Op::Constant, &[INT, 12, 8], None),
        (Op::TypeArray, &[FOUR_BYTES, BYTE, 11], None),
        (Op::TypeArray, &[EIGHT_BYTES, BYTE, 12], None),
        (Op::TypeStruct, &[13, INT, BYTE], None),
        (Op::TypeArray, &[TWO_STRUCTS, 13, 10], None),
        (Op::TypeVector, &[THREE_INTS, INT, 3], None),
        (Op::TypeStruct, &[&[20], members].concat(), None),
        (Op::TypePointer, &[21, StorageClass::Function as u32, 20], None),
        (Op::Function, &[0, 30, 0, 0], None),
        (Op::FunctionParameter, &[21, 31], None),
    ]);
    let padding = &read(&code).unwrap().0[&NameKey::of(b"k")].parameters[0].padding;
    padding.iter().map(|&is_padding| if is_padding { 'x' } else { '.' }).collect()
}

#[test]
fn padding_is_the_gaps_of_a_struct_and_the_byte_arrays_that_fill_one() {
    for (members, is_packed, expected) in [
        (&[INT, LONG, BYTE][..], false, "....xxxx.........xxxxxxx"),
        (&[INT, LONG, BYTE], true, ""),
        (&[LONG, EIGHT_BYTES], true, "........xxxxxxxx"),
        (&[FOUR_BYTES, INT, FOUR_BYTES, BYTE], false, "xxxx.........xxx"),
        (&[INT, EIGHT_BYTES, INT], false, ""),
        (&[FOUR_BYTES], false, ""),
        (&[BYTE, TWO_STRUCTS], false, ".xxx.....xxx.....xxx"),
        (&[INT, THREE_INTS], false, "....xxxxxxxxxxxx................"),
        (&[INT, 20, LONG], false, ""),
    ] {
        assert_eq!(padding_of(members, is_packed), expected, "{members:?}");
    }
}

#[test]
fn a_cut_instruction_is_named() {
    let error = read(&example()[..28]).unwrap_err();
    assert_eq!(error.to_string(), "the SPIR-V is damaged: the instruction at word 5 has a bad length");
}

#[test]
fn entry_points_that_share_one_long_function_cannot_multiply_it() {
    let mut instructions = vec![(Op::EntryPoint, &[ExecutionModel::Kernel as u32, 10][..], Some("k")); 2000];
    instructions.push((Op::Function, &[0, 10, 0, 0], None));
    instructions.extend([(Op::FunctionParameter, &[1, 11][..], None); 2000]);
    assert_eq!(read(&assemble(&instructions)).unwrap_err(), Error::TooMany(WHAT, "entries"));
}

#[test]
fn no_damage_makes_the_reader_panic() {
    let (mut random, mut refused) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..5000 {
        let mut code = example();
        for _ in 0..3 {
            let at = random.usize(16..code.len());
            code[at] = random.u8(..);
        }
        refused += usize::from(read(&code).is_err());
    }
    assert!((1..5000).contains(&refused), "{refused}");
}
