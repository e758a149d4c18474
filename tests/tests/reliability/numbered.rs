//! Holds recordings against the program's own count of its calls. See `scenarios/numbered.hpp`.

use std::collections::BTreeMap;
use std::path::Path;

use zetrace_recording::read::{Gap, Recording};
use zetrace_tests::Outcome;

/// How many calls of each caller have returned.
pub type Counts = BTreeMap<u32, u32>;

pub struct Found {
    pub counts: Counts,
    /// The functions of the calls that never returned.
    pub open: Vec<&'static str>,
    pub gaps: Vec<Gap>,
}

/// Reads a recording, in which each caller's calls must be numbered from 0, with none missing or repeated.
#[track_caller]
pub fn read(path: &Path) -> Found {
    let recording = Recording::open(path).unwrap();
    let numbered = recording.schema().function_named("zeKernelSetGroupSize").unwrap();
    let (mut calls, mut counts, mut open) = (recording.calls(), Counts::new(), Vec::new());
    while let Some(step) = calls.step() {
        let Some(call) = step.call else { continue };
        if call.returned.is_none() {
            open.push(recording.schema().functions[call.function.index()].name);
        } else if call.function == numbered {
            let [caller, number] = [2, 3].map(|index| u32::from_le_bytes(call.bytes().as_chunks().0[index]));
            let count = counts.entry(caller).or_default();
            assert_eq!(number, *count, "caller {caller} in {}", path.display());
            *count += 1;
        }
    }
    Found { counts, open, gaps: recording.gaps() }
}

/// What the program that runs in `folder` has counted so far.
pub fn counted(folder: &Path) -> Counts {
    let bytes = std::fs::read(folder.join("counts")).unwrap_or_default();
    let counts = bytes.as_chunks().0.iter().map(|count| u32::from_ne_bytes(*count));
    (0..).zip(counts).filter(|(_, count)| *count > 0).collect()
}

/// Each call that the program counted is in exactly one of the run's recordings.
#[track_caller]
pub fn assert_all_recorded(outcome: &Outcome) {
    let mut found: Vec<_> = outcome.recordings().iter().flat_map(|path| read(path).counts).collect();
    found.sort_unstable();
    assert!(!found.is_empty(), "{}", outcome.stderr);
    assert_eq!(found, Vec::from_iter(counted(outcome.folder())), "{}", outcome.stderr);
}
