//! Where a kernel is in its source, by the debug information of SPIR-V.

use std::collections::HashMap;

use spirv::Op;
use zetrace_recording::Source;

use super::index::{Index, Instruction};
use crate::Error;
use crate::limits::{Budget, NameKey, text};

// The words of `DebugFunction`.
const NAME: usize = 5;
const SOURCE: usize = 7;
const LINE: usize = 8;
const COLUMN: usize = 9;
const LINKAGE_NAME: usize = 11;
const FUNCTION: usize = 14;
/// The word of `DebugSource` that names the file.
const FILE: usize = 5;
/// How far into a function its first line is sought.
const MAX_PROLOGUE_INSTRUCTIONS: usize = 1024;

pub(super) struct Sources<'a> {
    index: &'a Index<'a>,
    by_name: HashMap<NameKey, Instruction<'a>>,
}

impl<'a> Sources<'a> {
    pub fn new(index: &'a Index<'a>, budget: &mut Budget) -> Result<Self, Error> {
        let mut by_name = HashMap::new();
        for &function in &index.debug_functions {
            let names = [LINKAGE_NAME, NAME].map(|word| Some(index.operand(function, word)?.string(2)));
            if let Some(name) = names.into_iter().flatten().find(|name| !name.is_empty()) {
                budget.spend(name.len())?;
                by_name.entry(NameKey::of(name)).or_insert(function);
            }
        }
        Ok(Self { index, by_name })
    }

    pub fn of(
        &self,
        name: NameKey,
        kernel: Instruction<'a>,
        budget: &mut Budget,
    ) -> Result<Option<Source>, Error> {
        let Some(&debug) = self.by_name.get(&name) else { return Ok(None) };
        let index = self.index;
        let string = |instruction, word| text(index.operand(instruction, word)?.bytes(2));
        let number = |word| {
            let in_constant = index.is_non_semantic_debug(debug);
            let number = if in_constant { index.operand(debug, word)?.word(3) } else { debug.word(word) };
            number.filter(|&number| number > 0)
        };
        let file = index.operand(debug, SOURCE).and_then(|source| string(source, FILE));
        // The entry point may be a wrapper of the function that has the lines.
        let body = index.operand(debug, FUNCTION).filter(|body| body.op() == Some(Op::Function));
        let entry = self
            .first_line(body.unwrap_or(kernel), budget)?
            .and_then(|line| (string(line, 1) == file).then_some((line.word(2)?, line.word(3)?)));
        let function = string(debug, NAME);
        budget.spend([&file, &function].into_iter().flatten().map(String::len).sum())?;
        Ok(Some(Source { file, function, line: number(LINE), column: number(COLUMN), entry }))
    }

    /// The first `OpLine` with a column that stands before code, not before a note on a variable.
    fn first_line(
        &self,
        function: Instruction<'a>,
        budget: &mut Budget,
    ) -> Result<Option<Instruction<'a>>, Error> {
        let mut line = None;
        for instruction in self.index.after(function).take(MAX_PROLOGUE_INSTRUCTIONS) {
            budget.spend(1)?;
            match instruction.op() {
                Some(Op::FunctionEnd) => break,
                Some(Op::Line) => line = Some(instruction).filter(|line| line.word(3) > Some(0)),
                Some(Op::NoLine) => line = None,
                Some(Op::ExtInst) if self.index.is_debug(instruction) => {}
                _ if line.is_some() => return Ok(line),
                _ => {}
            }
        }
        Ok(None)
    }
}
