//! Where a kernel is in its source, by the DWARF in native code.
//!
//! Each kernel has a unit of its own. The relocations against the kernel's code say which, so no other is parsed.
//! Intel's linker leaves some of those symbols without a name, and their units are found by reading them.

use std::collections::{BTreeSet, HashMap};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::OnceLock;

use gimli::{
    AttributeValue, DebugInfoOffset, DebuggingInformationEntry, DwarfSections, EndianSlice, Section,
    SectionId, UnitRef,
};
use object::elf::RelocationType;
use object::read::elf::{Rela, SectionHeader, Sym};
use object::{LittleEndian, SectionIndex, SymbolIndex};
use zetrace_recording::Source;

use super::{CODE_PREFIX, Sections, damaged};
use crate::Error;
use crate::limits::{Budget, NameKey, text};

const WHAT: &str = "DWARF";
const KEPT: [SectionId; 7] = [
    SectionId::DebugInfo,
    SectionId::DebugAbbrev,
    SectionId::DebugLine,
    SectionId::DebugLineStr,
    SectionId::DebugStr,
    SectionId::DebugStrOffsets,
    SectionId::DebugAddr,
];
/// Intel's relocation for a 32-bit value: here, an offset in another section of the DWARF.
const R_ZE_SYM_ADDR_32: RelocationType = RelocationType(2);
/// What looking at one attribute costs of a [`Budget`].
const ATTRIBUTE_COST: usize = 16;
/// What parsing a unit's tables costs of it.
const UNIT_COST: usize = 16 << 10;
/// How far into a kernel its first line is sought.
const MAX_PROLOGUE_ROWS: usize = 1024;

type Reader<'a> = EndianSlice<'a, gimli::LittleEndian>;
type Entry<'a> = DebuggingInformationEntry<Reader<'a>>;

/// For each function, an offset in `.debug_info` that is inside its unit.
type Places = HashMap<NameKey, usize>;

pub(super) struct Dwarf {
    sections: DwarfSections<Vec<u8>>,
    /// Where each unit starts in `.debug_info`, as far as the first that is damaged.
    unit_starts: Vec<usize>,
    /// By the relocations.
    places: Places,
    /// By reading the units that no relocation names.
    other_places: OnceLock<Result<Places, Error>>,
}

impl From<gimli::Error> for Error {
    fn from(error: gimli::Error) -> Self {
        Self::Damaged(WHAT, error.to_string())
    }
}

impl Dwarf {
    /// `named` has the index of each section by its name.
    pub fn read(
        code: &[u8],
        table: &Sections,
        named: &HashMap<&[u8], SectionIndex>,
    ) -> Result<Option<Self>, Error> {
        let section = |name: &str| named.get(name.as_bytes()).and_then(|&index| table.section(index).ok());
        if section(SectionId::DebugInfo.name()).is_none() {
            return Ok(None);
        }
        let (mut places, mut budget) = (HashMap::new(), Budget::with_input(WHAT, code.len()));
        let sections = DwarfSections::load(|id| {
            let Some(header) = section(id.name()).filter(|_| KEPT.contains(&id)) else {
                return Ok(Vec::new());
            };
            let mut data = header.data(LittleEndian, code).map_err(damaged)?.to_vec();
            budget.spend(data.len())?;
            let relocations =
                section(&format!(".rela{}", id.name())).map(|rela| rela.rela(LittleEndian, code));
            let Some((relocations, link)) = relocations.transpose().map_err(damaged)?.flatten() else {
                return Ok(data);
            };
            let symbols = table.symbol_table_by_index(LittleEndian, code, link).map_err(damaged)?;
            let mut seen = vec![false; symbols.len()];
            for relocation in relocations {
                let index = relocation.r_sym(LittleEndian, false) as usize;
                let Ok(symbol) = symbols.symbol(SymbolIndex(index)) else { continue };
                let offset = relocation.r_offset(LittleEndian) as usize;
                if relocation.r_type(LittleEndian, false) == R_ZE_SYM_ADDR_32 {
                    let value =
                        symbol.st_value(LittleEndian).wrapping_add_signed(relocation.r_addend(LittleEndian));
                    if let Some(place) = data.get_mut(offset..).and_then(<[u8]>::first_chunk_mut) {
                        *place = (value as u32).to_le_bytes();
                    }
                } else if id == SectionId::DebugInfo && !std::mem::replace(&mut seen[index], true) {
                    let name = symbols.symbol_name(LittleEndian, symbol).map_err(damaged)?;
                    budget.spend(name.len())?;
                    if let Some(kernel) = name.strip_prefix(CODE_PREFIX) {
                        places.entry(NameKey::of(kernel)).or_insert(offset);
                    }
                }
            }
            Ok::<_, Error>(data)
        })?;
        let mut headers = borrow(&sections).units();
        let unit_starts = std::iter::from_fn(|| Some(headers.next().ok()??.offset().0)).collect();
        Ok(Some(Self { sections, unit_starts, places, other_places: OnceLock::new() }))
    }

    pub fn source(&self, kernel: &[u8]) -> Result<Option<Source>, Error> {
        let (key, dwarf) = (NameKey::of(kernel), borrow(&self.sections));
        let places = match self.places.contains_key(&key) {
            true => &self.places,
            false => {
                self.other_places.get_or_init(|| self.read_others(&dwarf)).as_ref().map_err(Error::clone)?
            }
        };
        let Some(&place) = places.get(&key) else { return Ok(None) };
        let nearest = self.unit_starts[..self.unit_starts.partition_point(|&start| start <= place)].last();
        let mut next = nearest.copied().unwrap_or(0);
        // This goes past the nearest unit only to find the damage that ends the list.
        while next < dwarf.debug_info.reader().len() {
            let header = dwarf.debug_info.header_from_offset(DebugInfoOffset(next))?;
            next += header.length_including_self();
            if place < next {
                let unit = dwarf.unit(header)?;
                let unit = unit.unit_ref(&dwarf);
                return each_function(unit, &mut Budget::new(WHAT), |name, entry| match name == kernel {
                    true => ControlFlow::Break(source(unit, entry)),
                    false => ControlFlow::Continue(()),
                });
            }
        }
        Ok(None)
    }

    fn read_others(&self, dwarf: &gimli::Dwarf<Reader>) -> Result<Places, Error> {
        let named: BTreeSet<usize> = self.places.values().copied().collect();
        let (mut headers, mut places, mut budget) = (dwarf.units(), Places::new(), Budget::new(WHAT));
        while let Some(header) = headers.next()? {
            let start = header.offset().0;
            if named.range(start..start + header.length_including_self()).next().is_none() {
                budget.spend(UNIT_COST)?;
                each_function(dwarf.unit(header)?.unit_ref(dwarf), &mut budget, |name, _| {
                    places.entry(NameKey::of(name)).or_insert(start);
                    ControlFlow::<()>::Continue(())
                })?;
            }
        }
        Ok(places)
    }
}

fn borrow(sections: &DwarfSections<Vec<u8>>) -> gimli::Dwarf<Reader<'_>> {
    sections.borrow(|data| Reader::new(data, gimli::LittleEndian))
}

/// Gives each function of a unit to `visit`, with the name of its symbol, until that breaks.
fn each_function<'a, T>(
    unit: UnitRef<Reader<'a>>,
    budget: &mut Budget,
    mut visit: impl FnMut(&[u8], &Entry<'a>) -> ControlFlow<T>,
) -> Result<Option<T>, Error> {
    let mut entries = unit.entries();
    while let Some(entry) = entries.next_dfs()? {
        budget.spend((1 + entry.attrs().len()) * ATTRIBUTE_COST)?;
        if entry.tag() == gimli::DW_TAG_subprogram
            && let Some(name) = string(unit, entry, gimli::DW_AT_linkage_name)
                .or_else(|| string(unit, entry, gimli::DW_AT_name))
        {
            budget.spend(name.len())?;
            if let ControlFlow::Break(found) = visit(name, entry) {
                return Ok(Some(found));
            }
        }
    }
    Ok(None)
}

fn string<'a>(unit: UnitRef<Reader<'a>>, entry: &Entry<'a>, name: gimli::DwAt) -> Option<&'a [u8]> {
    Some(unit.attr_string(entry.attr_value(name)?).ok()?.slice())
}

fn source<'a>(unit: UnitRef<Reader<'a>>, entry: &Entry<'a>) -> Source {
    let number = |name| positive(entry.attr_value(name)?.udata_value()?);
    let file = match entry.attr_value(gimli::DW_AT_decl_file) {
        Some(AttributeValue::FileIndex(file)) => Some(file),
        _ => None,
    };
    Source {
        file: file.and_then(|file| path(unit, file)),
        function: string(unit, entry, gimli::DW_AT_name).and_then(text),
        line: number(gimli::DW_AT_decl_line),
        column: number(gimli::DW_AT_decl_column),
        entry: file.and_then(|file| first_line(unit, file)),
    }
}

fn positive(number: u64) -> Option<u32> {
    u32::try_from(number).ok().filter(|&number| number > 0)
}

fn path(unit: UnitRef<Reader>, file: u64) -> Option<String> {
    let header = unit.line_program.as_ref()?.header();
    let file = header.file(file)?;
    let string = |value| text(unit.attr_string(value).ok()?.slice());
    let base = unit.comp_dir.and_then(|folder| text(folder.slice())).unwrap_or_default();
    // Directory 0 is the unit's own.
    let folder = file.directory(header).filter(|_| file.directory_index() != 0).and_then(string);
    Path::new(&base)
        .join(folder.unwrap_or_default())
        .join(string(file.path_name())?)
        .into_os_string()
        .into_string()
        .ok()
}

fn first_line(unit: UnitRef<Reader>, file: u64) -> Option<(u32, u32)> {
    let mut rows = unit.line_program.clone()?.rows();
    for _ in 0..MAX_PROLOGUE_ROWS {
        let (_, row) = rows.next_row().ok()??;
        if let (Some(line), gimli::ColumnType::Column(column)) = (row.line(), row.column())
            && row.file_index() == file
        {
            return positive(line.get()).zip(positive(column.get()));
        }
    }
    None
}
