//! Puts one thread's records together into calls.

use std::collections::VecDeque;

use ddi_tables::FunctionId;

use super::Recording;
use super::bare::BareRecords;
use super::call::{Call, Captured, Return};
use crate::record::{self, WORD, padded};
use crate::{Fact, Ticks};

/// Deeper nesting than this is calls that were left by `longjmp` or an exception; the oldest is given up.
const MAX_OPEN_CALLS: usize = 256;
/// So many of those are kept for each thread, and the rest count as damage.
const MAX_ABANDONED_CALLS: usize = 4096;
/// More pointees or facts than this before one call's next record are damage: the layer captures less.
const MAX_PENDING_BYTES: usize = 64 << 20;
const MAX_PENDING_POINTEES: usize = 1 << 20;

/// What decoding needs to know of a function.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub params_bytes: u32,
    /// Whether its calls go without their arguments.
    pub is_bare: bool,
}

/// Where decoding has stopped.
pub(super) enum Stop {
    /// After a return or a mark.
    Step,
    /// At the end of the records, or at one that is malformed.
    NoRecord,
}

pub(super) struct Assembly<'r> {
    recording: &'r Recording,
    /// The time that the next record counts from.
    pub clock: Ticks,
    /// The latest time given out. Cores can disagree by some ticks, and a thread's times never go back.
    pub latest: Ticks,
    /// The first `depth` have been entered and have not returned; the rest are spare buffers.
    stack: Vec<Call>,
    depth: usize,
    /// Calls whose return is lost, to be given out last.
    abandoned: VecDeque<Call>,
    /// Set from a loss until the next call starts, since what comes before that cannot be placed.
    resyncing: bool,
    pending: Captured,
    pending_facts: Vec<u8>,
    /// Whether `stack[depth]` is the call to give out.
    has_call: bool,
    hides_next: bool,
    pub facts: Vec<Fact>,
    /// Who made the innermost call that never returned.
    last_caller: Vec<Fact>,
}

impl<'r> Assembly<'r> {
    pub fn new(recording: &'r Recording, start: Ticks) -> Self {
        Self {
            recording,
            clock: start,
            latest: start,
            stack: Vec::new(),
            depth: 0,
            abandoned: VecDeque::new(),
            resyncing: false,
            pending: Captured::default(),
            pending_facts: Vec::new(),
            has_call: false,
            hides_next: false,
            facts: Vec::new(),
            last_caller: Vec::new(),
        }
    }

    /// The call of the last step, unless that has only facts.
    #[inline]
    pub fn call(&self) -> Option<&Call> {
        self.stack.get(self.depth).filter(|_| self.has_call)
    }

    /// The starts of the calls that are decoded in part or whole and not yet behind the reader.
    pub fn starts(&self) -> impl Iterator<Item = Ticks> {
        let open = &self.stack[..self.depth + usize::from(self.has_call)];
        open.iter().chain(&self.abandoned).map(|call| call.start)
    }

    /// Takes records off the front, up to the end of the next step. [`Self::decode_facts`] completes that.
    #[inline(always)]
    pub fn feed(&mut self, records: &mut &[u8], entries: &[Entry]) -> Stop {
        self.has_call = false;
        loop {
            let Some((word, body)) = records.split_first_chunk() else { return Stop::NoRecord };
            let (tag, operand) = record::split(u32::from_le_bytes(*word));
            // These are tested in turn, since a jump through a table is predicted less well.
            let rest = if let Some(function) = tag.checked_sub(record::ENTER) {
                self.enter(FunctionId(function as u16), operand, body, entries)
            } else if tag == record::RETURN_ZERO {
                self.leave(operand, 0);
                Some(body)
            } else if tag == record::POINTEE {
                self.pointee(operand, body, !self.resyncing)
            } else if tag == record::MARK {
                self.pass(operand);
                (self.resyncing, *records) = (false, body);
                return Stop::Step;
            } else {
                self.rarer_record(tag, operand, body)
            };
            let Some(rest) = rest else { return Stop::NoRecord };
            *records = rest;
            if self.has_call {
                return Stop::Step;
            }
        }
    }

    /// Takes the bare calls off the front that return before `horizon`, and gives their starts and ends to `visit`.
    #[inline(always)]
    pub fn skim<E>(
        &mut self,
        records: &mut &[u8],
        entries: &[Entry],
        horizon: Ticks,
        mut visit: impl FnMut(FunctionId, [Ticks; 2]) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.hides_next || !self.pending_facts.is_empty() || !self.pending.pointees.is_empty() {
            return Ok(());
        }
        while let Some(BareRecords { function, passed, rest }) = BareRecords::at(records, entries) {
            let before = (self.clock, self.latest);
            let times = passed.map(|ticks| self.pass(ticks));
            if self.latest >= horizon {
                (self.clock, self.latest) = before;
                break;
            }
            *records = rest;
            visit(function, times)?;
        }
        Ok(())
    }

    /// Returns what follows the record, as the others of its kind do, or `None` if it is malformed.
    #[inline(never)]
    fn rarer_record<'a>(&mut self, tag: u32, operand: u32, mut body: &'a [u8]) -> Option<&'a [u8]> {
        let mut number = || Some(u64::from_le_bytes(*body.split_off(..size_of::<u64>())?.first_chunk()?));
        match tag {
            record::RETURN => self.leave(operand, number()?),
            record::TIME => self.clock = Ticks(number()?),
            record::HIDDEN => self.hides_next = true,
            record::POINTEE_MORE => return self.pointee(operand, body, false),
            record::POINTEE_CUT => {
                self.pending.pointees.last_mut().into_iter().for_each(|last| last.cut = true)
            }
            record::FACT => {
                let bytes = &body.split_off(..padded(operand as usize))?[..operand as usize];
                if !self.resyncing {
                    self.pending_facts.extend_from_slice(bytes);
                }
            }
            _ => return None,
        }
        Some(body)
    }

    #[inline(always)]
    fn pointee<'a>(&mut self, len: u32, body: &'a [u8], is_new: bool) -> Option<&'a [u8]> {
        let (pointer, bytes) = body.split_first_chunk()?;
        let rest = bytes.get(padded(len as usize)..)?;
        if is_new {
            self.pending.begin(u32::from_le_bytes(*pointer));
        }
        self.pending.extend(bytes, len as usize);
        Some(rest)
    }

    #[inline(always)]
    fn enter<'a>(
        &mut self,
        function: FunctionId,
        passed: u32,
        body: &'a [u8],
        entries: &[Entry],
    ) -> Option<&'a [u8]> {
        let entry = entries.get(function.index())?;
        let rest = body.get(entry.params_bytes as usize..)?;
        let start = self.pass(passed);
        if self.depth == self.stack.len() {
            self.deepen();
        }
        let call = &mut self.stack[self.depth];
        call.captured.clear();
        if entry.is_bare {
            self.pending.clear();
        } else {
            call.captured.push(body, entry.params_bytes as usize);
            call.captured.take_from(&mut self.pending);
        }
        (call.function, call.start, call.returned, call.depth) = (function, start, None, self.depth);
        call.is_hidden = std::mem::take(&mut self.hides_next);
        self.depth += 1;
        self.resyncing = false;
        Some(rest)
    }

    /// Adds a spare buffer to a stack that has none.
    #[cold]
    fn deepen(&mut self) {
        if self.depth == MAX_OPEN_CALLS {
            let oldest = self.stack.remove(0);
            if self.abandoned.len() < MAX_ABANDONED_CALLS {
                self.abandoned.push_back(oldest);
            } else {
                self.recording.count_damage(WORD + oldest.bytes().len());
            }
            self.depth -= 1;
        }
        self.stack.push(Call::empty());
    }

    #[inline(always)]
    fn leave(&mut self, passed: u32, value: u64) {
        let end = self.pass(passed);
        // With no open call, the entry was lost, or was made before a `fork`.
        let Some(depth) = self.depth.checked_sub(1) else {
            self.resyncing = false;
            return self.pending.clear();
        };
        let call = &mut self.stack[depth];
        call.captured.take_from(&mut self.pending);
        call.returned = Some(Return { end, value });
        call.seal();
        (self.depth, self.has_call) = (depth, true);
    }

    #[inline(always)]
    fn pass(&mut self, ticks: u32) -> Ticks {
        self.clock.0 = self.clock.0.wrapping_add(ticks.into());
        self.latest = self.latest.max(self.clock);
        self.latest
    }

    /// Replaces the facts of the last step with those of this one.
    #[inline(always)]
    pub fn decode_facts(&mut self) {
        if !self.facts.is_empty() || !self.pending_facts.is_empty() {
            self.replace_facts();
        }
    }

    #[inline(never)]
    fn replace_facts(&mut self) {
        self.facts.clear();
        let mut rest = &self.pending_facts[..];
        while !rest.is_empty() {
            let Ok((fact, after)) = postcard::take_from_bytes(rest) else {
                self.recording.count_damage(rest.len());
                break;
            };
            self.facts.push(fact);
            rest = after;
        }
        self.pending_facts.clear();
    }

    /// Leaves out the step that was just fed.
    pub fn skip_step(&mut self) {
        self.pending_facts.clear();
    }

    /// Call it between chunks, so that no damaged file takes ever more memory.
    pub fn limit_pending(&mut self) {
        let (bytes, pointees) =
            (self.pending.bytes.len() + self.pending_facts.len(), self.pending.pointees.len());
        if bytes > MAX_PENDING_BYTES || pointees > MAX_PENDING_POINTEES {
            self.recording.count_damage(bytes + WORD * pointees);
            self.lose_track();
        }
    }

    /// Forgets the calls that are partly in a lost piece: they did return, so they must not pass for hung.
    pub fn lose_track(&mut self) {
        self.depth = 0;
        self.pending.clear();
        self.pending_facts.clear();
        self.resyncing = true;
        self.hides_next = false;
    }

    /// At the stream's end: the facts of no call, and then, after all other calls, those that never returned.
    pub fn leftover(&mut self) -> Option<Ticks> {
        let has_facts = !self.pending_facts.is_empty();
        self.replace_facts();
        if has_facts {
            let is_caller = |fact: &mut Fact| matches!(fact, Fact::Caller(_) | Fact::Backtrace(..));
            self.last_caller = self.facts.extract_if(.., is_caller).collect();
            return Some(self.latest);
        }
        self.abandoned.extend(self.stack.drain(..self.depth));
        self.depth = 0;
        self.stack = vec![self.abandoned.pop_front()?];
        self.stack[0].seal();
        if self.abandoned.is_empty() {
            self.facts.append(&mut self.last_caller);
        }
        self.has_call = true;
        Some(Ticks(u64::MAX))
    }
}
