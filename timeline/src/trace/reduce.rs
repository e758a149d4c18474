//! Makes a trace small enough to open: neighbours on a track that are shorter than a grain of time, and start within
//! the same grain, become one slice.
//!
//! Grains are powers of two, so one reading counts the slices that each of them would leave.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io;

use super::writer::{Head, Track, Writer};
use super::{Detail, TooManySlices};
use crate::show::{Scalar, Visitor};

const CATEGORY: &str = "folded";
/// A fold lists so many names.
const MAX_NAMES: usize = 8;
/// The grains, and one more for slices that join no other at any grain.
const LEVELS: usize = u64::BITS as usize + 1;

/// The length of time below which slices are folded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grain {
    bits: u32,
    /// How many slices there are before folding.
    pub full_slices: u64,
}

impl Grain {
    /// Its length.
    pub fn nanos(self) -> u64 {
        1 << self.bits
    }
}

/// A slice or an instant, ready to be written.
#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    pub head: Head<'a>,
    /// `None` for an instant.
    pub duration_ns: Option<u64>,
    /// How many slices of its track it is inside of.
    pub depth: usize,
    /// How many calls or commands it stands for.
    pub count: u64,
}

impl Piece<'_> {
    #[inline(always)]
    pub fn write<W: Writer>(self, writer: &mut W, args: impl FnOnce(&mut W, &mut Vec<u8>)) {
        match self.duration_ns {
            Some(duration_ns) => writer.slice(self.head, duration_ns, args),
            None => writer.instant(self.head, args),
        }
    }
}

pub(super) struct Reduction {
    detail: Detail,
    /// In a survey, how many slices join the one before them from each level on.
    levels: Option<Box<[u64; LEVELS]>>,
    /// By `tid`, and by whether they are of instants.
    runs: BTreeMap<(u32, bool), Run>,
    /// Where a name is spelled.
    name: Vec<u8>,
    /// How many were written, or in a survey seen.
    pub slices: u64,
}

#[derive(Default)]
struct Run {
    track: Track,
    is_instant: bool,
    depth: usize,
    start_ns: u64,
    /// The start and the duration of the last member.
    last: (u64, u64),
    members: u64,
    count: u64,
    busy_ns: u64,
    names: Vec<(Vec<u8>, u64)>,
    /// Of the first member, which is written as it is if it stays alone.
    category: &'static str,
    args: Vec<u8>,
}

impl Reduction {
    pub fn new(detail: Detail) -> Self {
        Self { detail, levels: None, runs: BTreeMap::new(), name: Vec::new(), slices: 0 }
    }

    /// One that writes no slice, and counts for [`Self::grain_for`].
    pub fn survey() -> Self {
        Self { levels: Some(Box::new([0; LEVELS])), ..Self::new(Detail::Full) }
    }

    pub fn is_survey(&self) -> bool {
        self.levels.is_some()
    }

    pub fn grain(&self) -> Option<Grain> {
        let Detail::Reduced(grain) = self.detail else { return None };
        Some(grain)
    }

    pub fn grain_for(&self, max_slices: u64) -> Grain {
        let levels = self.levels.as_deref().unwrap_or(&[0; LEVELS]);
        let left_at = |bits: u32| levels[bits as usize + 1..].iter().sum::<u64>();
        let coarsest = u64::BITS - 1;
        let goal = max_slices.max(left_at(coarsest));
        let bits = (0..coarsest).find(|&bits| left_at(bits) <= goal).unwrap_or(coarsest);
        Grain { bits, full_slices: self.slices }
    }

    pub fn check_size(&self) -> io::Result<()> {
        match self.detail {
            Detail::AtMost(limit) if self.slices > limit => Err(io::Error::other(TooManySlices)),
            _ => Ok(()),
        }
    }

    /// `args` is called only if they may be written.
    #[inline(always)]
    pub fn add<W: Writer>(&mut self, piece: Piece, writer: &mut W, args: impl FnOnce(&mut W, &mut Vec<u8>)) {
        if self.is_survey() || self.grain().is_some() {
            return self.fold(piece, writer, args);
        }
        piece.write(writer, args);
        self.slices += 1;
    }

    /// Counts a slice that is written whole at any grain.
    pub fn count_whole(&mut self) {
        self.slices += 1;
        if let Some(levels) = &mut self.levels {
            levels[LEVELS - 1] += 1;
        }
    }

    /// Writes the runs that are still open.
    pub fn flush(&mut self, writer: &mut impl Writer) {
        for mut run in std::mem::take(&mut self.runs).into_values() {
            self.slices += run.write(writer);
        }
    }

    #[inline(never)]
    fn fold<W: Writer>(&mut self, piece: Piece, writer: &mut W, args: impl FnOnce(&mut W, &mut Vec<u8>)) {
        let (bits, is_instant) = (self.grain().map_or(0, |grain| grain.bits), piece.duration_ns.is_none());
        let (start_ns, duration_ns) = (piece.head.time_ns, piece.duration_ns.unwrap_or(0));
        let mut is_next = true;
        let run = self.runs.entry((piece.head.track.tid, is_instant)).or_insert_with(|| {
            is_next = false;
            Run { track: piece.head.track, is_instant, ..Run::default() }
        });
        is_next &= run.depth == piece.depth;
        // Commands are collected out of order. A fold of such could overlap another fold.
        let is_late = is_next && start_ns < run.end_ns();
        let level = match is_next && !is_late {
            true => (duration_ns | run.last.1 | (start_ns ^ run.last.0)).bit_width(),
            false => u64::BITS,
        };
        if let Some(levels) = &mut self.levels {
            levels[level as usize] += 1;
            self.slices += 1;
        } else if is_late {
            piece.write(writer, args);
            self.slices += 1;
        } else {
            if level > bits {
                self.slices += run.write(writer);
                (run.start_ns, run.category) = (start_ns, piece.head.category);
                args(writer, &mut run.args);
            }
            run.count_in(piece, &mut self.name);
        }
        if !is_late {
            (run.depth, run.last) = (piece.depth, (start_ns, duration_ns));
        }
    }
}

impl Run {
    fn end_ns(&self) -> u64 {
        self.last.0.saturating_add(self.last.1)
    }

    fn count_in(&mut self, piece: Piece, name: &mut Vec<u8>) {
        self.members += 1;
        self.count += piece.count;
        self.busy_ns += piece.duration_ns.unwrap_or(0);
        name.clear();
        piece.head.name.spell(name);
        if let Some((_, count)) = self.names.iter_mut().find(|(known, _)| known == name) {
            *count += piece.count;
        } else if self.names.len() < MAX_NAMES {
            self.names.push((name.clone(), piece.count));
        }
    }

    /// Writes and empties it, and returns how many slices that made.
    fn write(&mut self, writer: &mut impl Writer) -> u64 {
        let name = match &self.names[..] {
            [] => return 0,
            [(name, _)] => Scalar::Text(name, false),
            _ => Scalar::Name("several"),
        };
        if self.members > 1 {
            self.category = CATEGORY;
            self.args.clear();
            let names = (self.names.len() > 1).then(|| self.list_names());
            let mut args = writer.args(&mut self.args);
            args.entry("count", Scalar::Unsigned(self.count));
            args.entry("busy_ns", Scalar::Unsigned(self.busy_ns));
            args.known("names", names.as_deref().map(Scalar::text));
        }
        let head = Head { category: self.category, name, track: self.track, time_ns: self.start_ns };
        let duration_ns = (!self.is_instant).then(|| self.end_ns() - self.start_ns);
        Piece { head, duration_ns, depth: self.depth, count: self.count }
            .write(writer, |_, args| args.extend_from_slice(&self.args));
        (self.members, self.count, self.busy_ns) = (0, 0, 0);
        self.names.clear();
        self.args.clear();
        1
    }

    /// Such as `3 × zeFenceReset, 1 × zeMemFree`.
    fn list_names(&self) -> String {
        let others = self.count - self.names.iter().map(|(_, count)| count).sum::<u64>();
        let names = self.names.iter().map(|(name, count)| (String::from_utf8_lossy(name), *count));
        names.chain((others > 0).then(|| ("others".into(), others))).fold(
            String::new(),
            |mut list, (name, count)| {
                // Writing to a string cannot fail.
                _ = write!(list, "{}{count} × {name}", if list.is_empty() { "" } else { ", " });
                list
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::super::chrome::Chrome;
    use super::*;

    /// Slices of many lengths that do not touch, some of them out of order.
    fn feed(reduction: &mut Reduction, seed: u64) -> Vec<serde_json::Value> {
        let (mut random, mut time_ns, mut writer) = (fastrand::Rng::with_seed(seed), 0, Chrome::new());
        let mut spans = Vec::from_iter((0..500).map(|_| {
            let [gap, duration] = [(); 2].map(|()| 1 + (random.u64(..1 << 16) >> random.u32(..16)));
            time_ns += gap + duration;
            (time_ns - duration, duration)
        }));
        (0..20).for_each(|_| spans.chunks_mut(5).nth(random.usize(..100)).unwrap().reverse());
        for (time_ns, duration_ns) in spans {
            let head = Head { category: "api", name: Scalar::Name("f"), track: Track::default(), time_ns };
            reduction.add(
                Piece { head, duration_ns: Some(duration_ns), depth: 0, count: 1 },
                &mut writer,
                |_, _| {},
            );
        }
        reduction.flush(&mut writer);
        writer.finish(&serde_json::Value::Null);
        let mut trace: serde_json::Value = serde_json::from_slice(writer.out()).unwrap();
        serde_json::from_value(trace["traceEvents"].take()).unwrap()
    }

    #[test]
    fn the_chosen_grain_is_the_finest_that_fits_and_loses_no_count() {
        for (seed, limit) in (0..20).zip((100..).step_by(20)) {
            let mut survey = Reduction::survey();
            assert!(feed(&mut survey, seed).is_empty());
            let grain = survey.grain_for(limit);
            let [slices, finer] = [grain.bits, grain.bits - 1]
                .map(|bits| feed(&mut Reduction::new(Detail::Reduced(Grain { bits, ..grain })), seed));
            assert!(slices.len() as u64 <= limit && finer.len() as u64 > limit, "seed {seed}");
            assert_eq!(
                slices.iter().map(|slice| slice["args"]["count"].as_u64().unwrap_or(1)).sum::<u64>(),
                500
            );

            let nanos = |micros: &serde_json::Value| (micros.as_f64().unwrap() * 1e3).round() as u64;
            let spans =
                Vec::from_iter(slices.iter().map(|s| (nanos(&s["ts"]), nanos(&s["ts"]) + nanos(&s["dur"]))));
            assert!(
                !spans.iter().any(|a| spans.iter().any(|b| a.0 < b.0 && b.0 < a.1 && a.1 < b.1)),
                "seed {seed}"
            );
        }
    }
}
