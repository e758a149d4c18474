//! Names the frames of backtraces, from the debug information or the symbol tables of the program's files.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use addr2line::Loader;

thread_local! {
    static LOADERS: RefCell<HashMap<PathBuf, Option<Loader>>> = RefCell::default();
}

/// See [`zetrace_timeline::Symboliser`].
pub fn functions_at(file: &Path, address: u64) -> Vec<String> {
    LOADERS.with_borrow_mut(|loaders| {
        let loader = loaders.entry(file.into()).or_insert_with(|| Loader::new(file).ok());
        loader.as_ref().map_or_default(|loader| look_up(loader, file, address))
    })
}

fn look_up(loader: &Loader, file: &Path, address: u64) -> Vec<String> {
    let mut functions = Vec::new();
    if let Ok(mut frames) = loader.find_frames(address) {
        while let Ok(Some(frame)) = frames.next() {
            let Some(Ok(name)) = frame.function.as_ref().map(|name| name.demangle()) else { continue };
            functions.push(match frame.location.and_then(|location| location.file.zip(location.line)) {
                Some((source, line)) => format!("{name} at {source}:{line}"),
                None => name.into(),
            });
        }
    }
    if functions.is_empty() {
        functions.extend(
            symbol_around(file, address).map(|name| addr2line::demangle_auto(name.into(), None).into()),
        );
    }
    functions
}

/// The nearest symbol of a stripped file is often another function's, so the address must lie within its size.
fn symbol_around(file: &Path, address: u64) -> Option<String> {
    use object::{Object, ObjectSymbol};
    let cache = object::ReadCache::new(std::fs::File::open(file).ok()?);
    let elf = object::File::parse(&cache).ok()?;
    let mut symbols = elf.symbols().chain(elf.dynamic_symbols());
    let found = symbols
        .find(|symbol| symbol.is_definition() && address.wrapping_sub(symbol.address()) < symbol.size());
    found?.name().ok().map(Into::into)
}
