//! Turns real files into a fuzzer's first inputs.
//!
//! usage: `seed CORPUS FILE...`, where a file is a finished recording or a module.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use zetrace_fuzz::draft;

fn main() -> io::Result<()> {
    let mut arguments = env::args_os().skip(1).map(PathBuf::from);
    let corpus = arguments.next().ok_or_else(|| io::Error::other("usage: seed CORPUS FILE..."))?;
    for path in arguments {
        let bytes = fs::read(&path)?;
        if path.extension().is_some_and(|extension| extension == zetrace_recording::EXTENSION) {
            let draft = draft::of_recording(&bytes);
            add(&corpus.join("recording"), &draft)?;
            add(&corpus.join("schema"), &[&draft::entry(draft::SCHEMA_EDIT, &[0; 4]), &draft[..]].concat())?;
        } else {
            add(&corpus.join("module"), &bytes)?;
        }
    }
    Ok(())
}

fn add(folder: &Path, input: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    fs::write(folder.join(format!("{:08x}", crc32fast::hash(input))), input)
}
