//! Adds one line to the end of a shell's start-up file, and takes it out again.
//!
//! The file is bytes, in no encoding, and is changed in place, so its links, owner and permissions stay. What
//! is before the line is never written. Taking the line out undoes adding it exactly: a file that existed got
//! a line break before the line, and so a file that has only the line is one that we made.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

/// Returns whether the file has changed. It is made if it is missing.
pub fn add(path: &Path, line: &str) -> io::Result<bool> {
    let has_line = |text: &[u8]| lines(text).any(|other| other.trim_ascii() == line.as_bytes());
    let before = read(path)?;
    if before.as_deref().is_some_and(has_line) {
        return Ok(false);
    }
    if before.is_none() {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
    }
    // A link to nothing may be to a file system that is not mounted now.
    let (file, text) = lock(path, !path.is_symlink())?;
    if has_line(&text) {
        return Ok(false);
    }
    let gap = if before.is_none() && text.is_empty() { "" } else { "\n" };
    let end = text.len() as u64;
    let written = file.write_all_at(format!("{gap}{line}\n").as_bytes(), end).and_then(|()| file.sync_all());
    // On a full disk, half a line would be a syntax error.
    written.inspect_err(|_| _ = file.set_len(end))?;
    Ok(true)
}

/// Returns whether the file has changed.
pub fn remove(path: &Path, line: &str) -> io::Result<bool> {
    if read(path)?.is_none_or(|text| find(&text, line).is_none()) {
        return Ok(false);
    }
    let (file, mut text) = lock(path, false)?;
    if text == format!("{line}\n").as_bytes() && !path.is_symlink() {
        return fs::remove_file(path).map(|()| true);
    }
    let mut unchanged = text.len();
    while let Some(found) = find(&text, line) {
        unchanged = unchanged.min(found.start);
        text.drain(found);
    }
    file.write_all_at(&text[unchanged..], unchanged as u64)?;
    file.set_len(text.len() as u64)?;
    file.sync_all().map(|()| true)
}

/// The bytes to take out for the first copy of `line`. An indented copy stays: the user has put it into a
/// block, which may not be empty.
fn find(text: &[u8], line: &str) -> Option<Range<usize>> {
    let mut end = 0;
    let own = lines(text).inspect(|it| end += it.len()).find(|it| it.trim_ascii_end() == line.as_bytes())?;
    let start = end - own.len();
    let gap = match lines(&text[..start]).next_back() {
        Some(blank @ (b"\n" | b"\r\n")) => blank.len(),
        // The file had no final line break. A line that has been added since needs one.
        Some(_) if end == text.len() && !own.ends_with(b"\r\n") => 1,
        _ => 0,
    };
    Some(start - gap..end)
}

fn lines(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match path.metadata() {
        Ok(metadata) if metadata.is_file() => fs::read(path).map(Some),
        // Such as a link to /dev/null. It does not have the line, and `lock` refuses it.
        Ok(_) => Ok(Some(Vec::new())),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(error),
    }
}

/// Opens the file for this process alone to change, and reads it.
fn lock(path: &Path, creates: bool) -> io::Result<(File, Vec<u8>)> {
    let mut file = File::options().read(true).write(true).create(creates).truncate(false).open(path)?;
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    // Some cluster file systems have no locks.
    _ = file.lock();
    let mut text = Vec::new();
    file.read_to_end(&mut text)?;
    Ok((file, text))
}
