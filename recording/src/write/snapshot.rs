//! A copy of a recording that is still being written. It needs nothing of the process, which may be hung.

use std::fs::File;
use std::io;
use std::path::Path;

use super::file::BlockFile;
use super::{choose_clock, sample_clocks};
use crate::block::kind;
use crate::read::{Gap, Recording};
use crate::{Note, encode_schema};

/// Copies the recording of a process on this host to `target`, which must not exist.
pub fn snapshot(source: &Path, target: &Path) -> io::Result<()> {
    let mut copy = BlockFile::create(target)?;
    write(source, &mut copy).inspect_err(|_| _ = std::fs::remove_file(target))
}

fn write(source: &Path, copy: &mut BlockFile) -> io::Result<()> {
    // A ring drops nothing while this is held. Without locks, what it overwrites shows as damage.
    let hold = File::open(source)?;
    _ = hold.lock_shared();
    let recording = Recording::open(source).map_err(io::Error::other)?;
    let stop_reason = recording.gaps().into_iter().find_map(|gap| match gap {
        Gap::Stopped(reason) => Some(reason),
        _ => None,
    });
    copy.write_head(&stop_reason.unwrap_or_default())?;
    copy.append(kind::PROCESS, &serde_json::to_vec(recording.process())?)?;
    recording.each_chunk_block(|kind, payload| copy.append(kind, payload))?;
    drop(hold);
    choose_clock();
    for note in recording.notes().iter().chain([&Note::Clock(sample_clocks()), &Note::Snapshot]) {
        copy.append(kind::NOTE, &serde_json::to_vec(note)?)?;
    }
    copy.append(kind::SCHEMA, &encode_schema(recording.schema()))
}
