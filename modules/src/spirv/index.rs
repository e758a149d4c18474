//! One pass over SPIR-V that notes where things are. Instructions of unknown extensions are passed over.

use spirv::{Decoration, ExecutionModel, MAGIC_NUMBER, Op};

use crate::Error;
use crate::limits::until_nul;

pub(super) const WHAT: &str = "SPIR-V";
const HEADER_WORDS: usize = 5;
const BOUND_WORD: usize = 3;
/// Four times what the specification asks consumers to take.
const MAX_IDS: usize = 1 << 24;
const MAX_LISTED: usize = 1 << 20;
/// `DebugFunction`, in each of the instruction sets for debug information.
const DEBUG_FUNCTION: u32 = 20;

type Word = [u8; 4];

/// An instruction's words, the first included.
#[derive(Clone, Copy)]
pub(super) struct Instruction<'a> {
    pub position: usize,
    words: &'a [Word],
}

impl<'a> Instruction<'a> {
    pub fn op(self) -> Option<Op> {
        Op::from_u32(self.word(0)? & u32::from(u16::MAX))
    }

    pub fn word(self, index: usize) -> Option<u32> {
        self.words.get(index).map(|&word| u32::from_le_bytes(word))
    }

    /// The string that starts at a word.
    pub fn string(self, index: usize) -> &'a [u8] {
        until_nul(self.bytes(index))
    }

    /// All bytes from a word on.
    pub fn bytes(self, index: usize) -> &'a [u8] {
        self.words.get(index..).unwrap_or_default().as_flattened()
    }
}

#[derive(Default)]
pub(super) struct Index<'a> {
    words: &'a [Word],
    /// For each id, the position of its definition or 0. Only those that descriptions need are noted.
    definitions: Vec<u32>,
    /// For each id, the position of its `OpName` or 0.
    names: Vec<u32>,
    pub kernels: Vec<Instruction<'a>>,
    /// `SpecId`, `CPacked` and `VectorComputeFunctionINTEL`.
    decorations: Vec<Instruction<'a>>,
    /// The types of structs and arrays.
    pub aggregates: Vec<Instruction<'a>>,
    pub debug_functions: Vec<Instruction<'a>>,
}

impl<'a> Index<'a> {
    pub fn new(code: &'a [u8]) -> Result<Self, Error> {
        Error::check_size(WHAT, code.len())?;
        let words = code.as_chunks().0;
        if words.len() < HEADER_WORDS || words[0] != MAGIC_NUMBER.to_le_bytes() {
            return Err(Error::Damaged(WHAT, "it has no little-endian header".into()));
        }
        let ids = u32::from_le_bytes(words[BOUND_WORD]) as usize;
        if ids > MAX_IDS {
            return Err(Error::TooMany(WHAT, "ids"));
        }
        let mut index = Self { words, definitions: vec![0; ids], names: vec![0; ids], ..Self::default() };
        let mut position = HEADER_WORDS;
        while position < words.len() {
            let broken =
                || Error::Damaged(WHAT, format!("the instruction at word {position} has a bad length"));
            let instruction = index.at(position).ok_or_else(broken)?;
            index.note(instruction);
            let lists = [&index.kernels, &index.decorations, &index.aggregates, &index.debug_functions];
            if lists.map(Vec::len).iter().sum::<usize>() > MAX_LISTED {
                return Err(Error::TooMany(WHAT, "functions, types and constants"));
            }
            position += instruction.words.len();
        }
        Ok(index)
    }

    fn note(&mut self, instruction: Instruction<'a>) -> Option<()> {
        let position = instruction.position as u32;
        let id = |word| instruction.word(word).map(|id| id as usize);
        match instruction.op()? {
            Op::Name => *self.names.get_mut(id(1)?)? = position,
            Op::EntryPoint if instruction.word(1)? == ExecutionModel::Kernel as u32 => {
                self.kernels.push(instruction);
            }
            Op::Decorate => {
                if let Decoration::SpecId | Decoration::CPacked | Decoration::VectorComputeFunctionINTEL =
                    Decoration::from_u32(instruction.word(2)?)?
                {
                    self.decorations.push(instruction);
                }
            }
            Op::TypeStruct | Op::TypeArray => {
                *self.definitions.get_mut(id(1)?)? = position;
                self.aggregates.push(instruction);
            }
            Op::String
            | Op::ExtInstImport
            | Op::TypeBool
            | Op::TypeInt
            | Op::TypeFloat
            | Op::TypeVector
            | Op::TypeImage
            | Op::TypeSampler
            | Op::TypePointer
            | Op::TypeUntypedPointerKHR => *self.definitions.get_mut(id(1)?)? = position,
            op @ (Op::Function
            | Op::Constant
            | Op::SpecConstant
            | Op::SpecConstantTrue
            | Op::SpecConstantFalse
            | Op::ExtInst) => {
                *self.definitions.get_mut(id(2)?)? = position;
                if op == Op::ExtInst && instruction.word(4)? == DEBUG_FUNCTION && self.is_debug(instruction) {
                    self.debug_functions.push(instruction);
                }
            }
            _ => {}
        }
        Some(())
    }

    fn at(&self, position: usize) -> Option<Instruction<'a>> {
        let len = (u32::from_le_bytes(*self.words.get(position)?) >> u16::BITS) as usize;
        let words = self.words.get(position..position + len).filter(|words| !words.is_empty())?;
        Some(Instruction { position, words })
    }

    fn noted(&self, table: &[u32], id: u32) -> Option<Instruction<'a>> {
        self.at(*table.get(id as usize).filter(|&&position| position != 0)? as usize)
    }

    pub fn definition(&self, id: u32) -> Option<Instruction<'a>> {
        self.noted(&self.definitions, id)
    }

    /// The definition of the id in a word of an instruction.
    pub fn operand(&self, instruction: Instruction, word: usize) -> Option<Instruction<'a>> {
        self.definition(instruction.word(word)?)
    }

    pub fn decorated(&self, with: Decoration) -> impl Iterator<Item = Instruction<'a>> {
        self.decorations.iter().copied().filter(move |decoration| decoration.word(2) == Some(with as u32))
    }

    /// The bytes from the start of an id's name.
    pub fn name(&self, id: u32) -> Option<&'a [u8]> {
        Some(self.noted(&self.names, id)?.bytes(2))
    }

    /// The instructions after this one.
    pub fn after(&self, instruction: Instruction<'a>) -> impl Iterator<Item = Instruction<'a>> {
        std::iter::successors(Some(instruction), |last| self.at(last.position + last.words.len())).skip(1)
    }

    fn is_of_set(&self, instruction: Instruction, prefix: &str) -> bool {
        self.operand(instruction, 3).is_some_and(|set| set.bytes(2).starts_with(prefix.as_bytes()))
    }

    /// Whether an `OpExtInst` is debug information that holds its numbers in constants.
    pub fn is_non_semantic_debug(&self, instruction: Instruction) -> bool {
        self.is_of_set(instruction, "NonSemantic.Shader.DebugInfo")
    }

    /// Whether an `OpExtInst` is debug information.
    pub fn is_debug(&self, instruction: Instruction) -> bool {
        ["OpenCL.DebugInfo", "SPIRV.debug"].iter().any(|set| self.is_of_set(instruction, set))
            || self.is_non_semantic_debug(instruction)
    }
}
