//! Says why a run left no recording, from the furthest step that any of its processes reported.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::fs::MetadataExt;

use nix::sys::stat::Mode;
use object::elf::{FileHeader64, PT_INTERP};
use object::read::elf::{ElfFile, ProgramHeader};
use object::{Endianness, FileKind, Object, ObjectSymbol, ReadCache};
use zetrace_settings::report::{Record, Step};

const MOST_PROGRAMS_NAMED: usize = 8;

pub fn explain(program: &OsStr, records: &[Record]) -> String {
    let details =
        |step| records.iter().filter(move |record| record.step == step).map(|record| &record.detail);
    let reached = |step| details(step).next().is_some();
    if let Some(reason) = details(Step::Failed).next() {
        reason.to_string_lossy().into_owned()
    } else if reached(Step::LayerTaken) {
        "the loader found a driver, but no call reached it; the driver may have failed to start \
         (`zetrace doctor` says more)"
            .into()
    } else if reached(Step::DriversSought) {
        "the Level Zero loader found no driver; install one, or name it in ZE_ENABLE_ALT_DRIVERS \
         (`zetrace doctor` says more)"
            .into()
    } else if let Some(loader) = details(Step::LoaderMapped).next() {
        format!("the program loaded {loader:?} but never initialised Level Zero")
    } else if let Some(obstacle) = obstacle(program) {
        format!("{program:?} {obstacle}")
    } else if reached(Step::Started) {
        let programs: BTreeSet<_> = details(Step::Started).map(|name| format!("{name:?}")).collect();
        let more = if programs.len() > MOST_PROGRAMS_NAMED { " and others" } else { "" };
        let programs = programs.into_iter().take(MOST_PROGRAMS_NAMED).collect::<Vec<_>>().join(", ");
        format!(
            "{programs}{more} never loaded Level Zero; a child is not seen if its environment was cleared \
             (LD_PRELOAD, ZE_ENABLE_LAYERS), or if it runs in a container or on another host"
        )
    } else {
        format!("the layer did not start in {program:?}, which ignores LD_PRELOAD or failed before `main`")
    }
}

/// What in the program's file keeps the preload out.
fn obstacle(program: &OsStr) -> Option<&'static str> {
    let path = which::which(program).ok()?;
    let metadata = path.metadata().ok()?;
    let mode = Mode::from_bits_truncate(metadata.mode());
    if mode.contains(Mode::S_ISUID) && metadata.uid() != nix::unistd::getuid().as_raw()
        || mode.contains(Mode::S_ISGID) && metadata.gid() != nix::unistd::getgid().as_raw()
    {
        return Some("is setuid or setgid, so the system ignores LD_PRELOAD for it");
    }
    let file = ReadCache::new(File::open(path).ok()?);
    if FileKind::parse(&file).ok()? == FileKind::Elf32 {
        return Some("is a 32-bit program");
    }
    let elf = ElfFile::<FileHeader64<Endianness>, _>::parse(&file).ok()?;
    let defines =
        |name| elf.dynamic_symbols().any(|symbol| symbol.is_definition() && symbol.name() == Ok(name));
    // The dynamic linker has no interpreter either, and can be run as a program.
    let is_dynamic = defines("_r_debug")
        || elf.elf_program_headers().iter().any(|segment| segment.p_type(elf.endian()) == PT_INTERP);
    (!is_dynamic).then_some("is statically linked, so LD_PRELOAD does not reach it")
}
