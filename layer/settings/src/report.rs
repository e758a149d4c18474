//! What the processes under `zetrace run` tell it: how far each got, and where its recording is.
//!
//! `run` names a file in [`VARIABLE`], and each process appends records to it. A record is one write of
//! `<letter><pid> <detail>\0`, so the records of several processes do not mix.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// The variable that names the report file. It is not a setting for users.
pub const VARIABLE: &str = "ZETRACE_REPORT";

/// A step on the way to a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Step {
    /// The layer is in the process. The detail is the program's name.
    Started = b'S',
    /// A loader is in the process. The detail is its path.
    LoaderMapped = b'L',
    /// The loader looks for drivers.
    DriversSought = b'D',
    /// The loader found a driver and took the layer.
    LayerTaken = b'T',
    /// The process cannot be traced. The detail is the reason.
    Failed = b'F',
    /// The process is not among the ranks to trace.
    Spared = b'P',
    /// The process records. The detail is the recording's path.
    Recording = b'R',
    /// The process has dealt with the export of its recording, or wants none.
    ExportSettled = b'E',
}

impl Step {
    const ALL: [Self; 8] = [
        Self::Started,
        Self::LoaderMapped,
        Self::DriversSought,
        Self::LayerTaken,
        Self::Failed,
        Self::Spared,
        Self::Recording,
        Self::ExportSettled,
    ];
}

/// One step of one process.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// What happened.
    pub step: Step,
    /// In which process.
    pub pid: u32,
    /// See [`Step`].
    pub detail: OsString,
}

impl Record {
    /// The bytes to append to the report.
    pub fn encode(&self) -> Vec<u8> {
        let head = format!("{}{} ", self.step as u8 as char, self.pid);
        [head.as_bytes(), self.detail.as_bytes(), b"\0"].concat()
    }

    /// The whole records of a report.
    pub fn decode_all(report: &[u8]) -> Vec<Self> {
        report.split_inclusive(|&byte| byte == 0).filter_map(Self::decode).collect()
    }

    fn decode(record: &[u8]) -> Option<Self> {
        let (&letter, rest) = record.strip_suffix(b"\0")?.split_first()?;
        let mut fields = rest.splitn(2, |&byte| byte == b' ');
        Some(Self {
            step: Step::ALL.into_iter().find(|&step| step as u8 == letter)?,
            pid: str::from_utf8(fields.next()?).ok()?.parse().ok()?,
            detail: OsStr::from_bytes(fields.next()?).into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_survive_any_path_and_a_torn_tail() {
        let records =
            Step::ALL.map(|step| Record { step, pid: 7, detail: OsStr::from_bytes(b"a \n\xff").into() });
        let mut report: Vec<u8> = records.iter().flat_map(Record::encode).collect();
        report.extend(b"R8 /half");
        assert_eq!(Record::decode_all(&report), records);
    }
}
