//! Intel's native code: an ELF with a section of machine code for each kernel, `.ze_info`, and perhaps DWARF.
//!
//! Reading it only finds where each kernel's entries are. They are parsed when that kernel is asked for.

mod dwarf;
mod yaml;
mod ze_info;

use std::collections::HashMap;

use object::LittleEndian;
use object::elf::{ELFMAG, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader, SectionTable};
use zetrace_recording::KernelCode;

use crate::Error;
use crate::limits::{Budget, NameKey};
use dwarf::Dwarf;
use ze_info::ZeInfo;

const WHAT: &str = "native code";
/// What the name of a kernel's section starts with.
const CODE_PREFIX: &[u8] = b".text.";

type Sections<'a> = SectionTable<'a, FileHeader64<LittleEndian>>;

/// With the SPIR-V that the native code carries.
type WithSpirv<'a> = (Native, Option<&'a [u8]>);

pub(crate) struct Native {
    code_sizes: HashMap<NameKey, u64>,
    ze_info: Result<ZeInfo, Error>,
    dwarf: Result<Option<Dwarf>, Error>,
}

fn damaged(error: object::Error) -> Error {
    Error::Damaged(WHAT, error.to_string())
}

impl Native {
    /// `None` if the code is not ELF.
    pub fn read(code: &[u8]) -> Result<Option<WithSpirv<'_>>, Error> {
        Error::check_size(WHAT, code.len())?;
        if !code.starts_with(&ELFMAG) {
            return Ok(None);
        }
        let sections = FileHeader64::parse(code).and_then(|header| header.sections(LittleEndian, code));
        let sections: Sections = sections.map_err(damaged)?;
        let mut budget = Budget::with_input(WHAT, code.len());
        let (mut code_sizes, mut named) = (HashMap::new(), HashMap::new());
        for (index, section) in sections.enumerate() {
            let name = sections.section_name(LittleEndian, section).map_err(damaged)?;
            budget.spend(name.len())?;
            match name.strip_prefix(CODE_PREFIX) {
                Some(kernel) => _ = code_sizes.insert(NameKey::of(kernel), section.sh_size(LittleEndian)),
                None if name.starts_with(b".rel.text") => {}
                None => _ = named.insert(name, index),
            }
        }
        let data = |name: &str| {
            let section =
                named.get(name.as_bytes()).map(|&index| sections.section(index)?.data(LittleEndian, code));
            section.transpose().map_err(damaged)
        };
        let native = Self {
            code_sizes,
            ze_info: data(".ze_info").and_then(|text| ZeInfo::new(text.unwrap_or_default())),
            dwarf: Dwarf::read(code, &sections, &named),
        };
        Ok(Some((native, data(".spv").ok().flatten())))
    }

    /// Returns whether anything is left to say about another kernel.
    pub fn forget(&mut self, kernel: NameKey) -> bool {
        self.code_sizes.remove(&kernel);
        self.ze_info.as_mut().map_or(true, |info| info.forget(kernel)) || !self.code_sizes.is_empty()
    }

    pub fn kernel(&self, name: &[u8]) -> (KernelCode, Vec<Error>) {
        let mut errors = Vec::new();
        let described = self.ze_info.as_ref().map_err(Error::clone).and_then(|info| info.kernel(name));
        let mut code = described.map_err(|error| errors.push(error)).unwrap_or_default();
        code.bytes = self.code_sizes.get(&NameKey::of(name)).copied();
        let source = match &self.dwarf {
            Ok(Some(dwarf)) => dwarf.source(name),
            Ok(None) => Ok(None),
            Err(error) => Err(error.clone()),
        };
        code.source = source.map_err(|error| errors.push(error)).unwrap_or_default();
        (code, errors)
    }
}
