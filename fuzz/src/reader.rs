//! The targets that read a recording through every output.

use std::io::{self, Write};

use serde::de::IgnoredAny;
use zetrace_recording::read::{self, Gap, Recording};
use zetrace_timeline::log;
use zetrace_timeline::trace::{self, Detail, Format};

use crate::draft;

/// A draft with the real schema.
pub fn recording(input: &[u8]) {
    _ = read_all(&draft::seal(input, false));
}

/// A draft with any schema. Each schema that is read stays in memory, so this target runs in short rounds.
pub fn schema(input: &[u8]) {
    _ = read_all(&draft::seal(input, true));
}

/// Writes each output of the recording that these bytes are, checks those that are JSON, and gives the gaps.
pub fn read_all(bytes: &[u8]) -> Result<Vec<Gap>, read::Cause> {
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(bytes)?;
    let recording = Recording::open(file.path()).map_err(|error| error.cause)?;
    log::write(&recording, log::Format::Text, io::sink())?;
    let (mut lines, mut trace) = (Vec::new(), Vec::new());
    log::write(&recording, log::Format::JsonLines, &mut lines)?;
    trace::write(&recording, Format::Json, Detail::Full, &mut trace)?;
    let grain = trace::choose_grain(&recording, 1)?;
    trace::write(&recording, Format::Protobuf, Detail::Reduced(grain), io::sink())?;
    let text = |bytes| str::from_utf8(bytes).expect("the output is UTF-8");
    for json in text(&lines).lines().chain([text(&trace)]) {
        serde_json::from_str::<IgnoredAny>(json).expect("the output is JSON");
    }
    Ok(recording.gaps())
}
