//! The gate of each function, from the settings and from whether the process is paused.

use std::sync::atomic::{AtomicU8, Ordering};

use ddi_tables::{FUNCTION_COUNT, Function, FunctionId, SCHEMA, ids};
use zetrace_settings::Settings;
use zetrace_timeline::Relevance;

use crate::call::Path;
use crate::{device, session};

static GATES: [AtomicU8; FUNCTION_COUNT] = [const { AtomicU8::new(0) }; FUNCTION_COUNT];
/// What the settings alone make of each gate.
static CHOSEN: [AtomicU8; FUNCTION_COUNT] = [const { AtomicU8::new(0) }; FUNCTION_COUNT];

/// What happens to a function's calls. With no bit set they are recorded as usual.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Gate(u8);

impl Gate {
    pub(super) const PAUSED: u8 = 1 << 0;
    /// The filter leaves the function out.
    pub(super) const FILTERED: u8 = 1 << 1;
    /// The name of the kernel that it launches can change the filter's verdict.
    pub(super) const BY_KERNEL: u8 = 1 << 2;
    pub(super) const BACKTRACE: u8 = 1 << 3;
    /// Its calls are recorded even while they are hidden.
    pub(super) const LASTING: u8 = 1 << 4;
    /// Its calls are hidden, and neither the recording nor device timing needs all of them.
    const SHUT: u8 = 1 << 5;

    #[inline(always)]
    pub fn of(function: FunctionId) -> Self {
        Self(GATES[function.index()].load(Ordering::Relaxed))
    }

    #[inline(always)]
    pub fn is_open(self) -> bool {
        self.0 == 0
    }

    /// Whether the call goes straight to the driver.
    #[inline(always)]
    pub fn lets_past(self, path: Path, params: &[u8]) -> bool {
        let is_watched =
            || params.first_chunk().is_some_and(|event| device::concerns(usize::from_ne_bytes(*event)));
        self.has(Self::SHUT) && !(matches!(path, Path::EventQuery) && is_watched())
    }

    #[inline(always)]
    pub(super) fn has(self, bit: u8) -> bool {
        self.0 & bit != 0
    }
}

/// What the filter says about a kernel's name.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Match {
    #[default]
    Neither,
    Included,
    Excluded,
}

impl Match {
    /// The name counts as its module has it, demangled, and as traces show it.
    pub fn of_kernel(name: &[u8]) -> Self {
        let Settings { include, exclude, .. } = &session::start().settings;
        if include.is_empty() && exclude.is_empty() {
            return Self::Neither;
        }
        let names = zetrace_timeline::kernels::spellings(&String::from_utf8_lossy(name));
        let any_matches =
            |globs: &zetrace_settings::Globs| names.iter().map(String::as_str).any(globs.matcher());
        match (any_matches(include), any_matches(exclude)) {
            (_, true) => Self::Excluded,
            (true, _) => Self::Included,
            _ => Self::Neither,
        }
    }
}

pub(super) fn choose(settings: &Settings) {
    let Settings { include, exclude, stacks, paused, .. } = settings;
    let is_filtered = !include.is_empty() || !exclude.is_empty();
    if !is_filtered && stacks.is_empty() && !paused {
        return;
    }
    let (includes, excludes, wants_stack) = (include.matcher(), exclude.matcher(), stacks.matcher());
    for (function, chosen) in SCHEMA.functions.iter().zip(&CHOSEN) {
        // A kernel that is included needs the call that submits its list.
        let is_included = include.is_empty() || includes(function.name) || submits_others(function);
        let is_excluded = excludes(function.name);
        let launches = function.name.contains("AppendLaunch") && function.params.field("hKernel").is_some();
        let bit = |bit: u8, is_set: bool| if is_set { bit } else { 0 };
        let bits = bit(Gate::FILTERED, is_excluded || !is_included)
            | bit(Gate::BY_KERNEL, is_filtered && launches && !is_excluded)
            | bit(Gate::BACKTRACE, wants_stack(function.name));
        chosen.store(bits, Ordering::Relaxed);
    }
    apply();
}

/// Sets every gate. Of several threads that pause and resume at once, the last to finish leaves them right.
pub(super) fn apply() {
    loop {
        let paused = super::is_paused();
        for (index, (gate, chosen)) in (0..).zip(GATES.iter().zip(&CHOSEN)) {
            let bits = chosen.load(Ordering::Relaxed) | if paused { Gate::PAUSED } else { 0 };
            gate.store(
                if bits == 0 { 0 } else { bits | fate(FunctionId(index), Gate(bits)) },
                Ordering::SeqCst,
            );
        }
        if super::is_paused() == paused {
            return;
        }
    }
}

fn fate(function: FunctionId, gate: Gate) -> u8 {
    let is_hidden = gate.has(Gate::PAUSED) || gate.has(Gate::FILTERED) && !gate.has(Gate::BY_KERNEL);
    // The layer must wrap what a lookup returns, and `zetrace ctl` needs a recording from the first call on.
    let is_needed = matches!(
        function,
        ids::zeDriverGetExtensionFunctionAddress
            | ids::zesDriverGetExtensionFunctionAddress
            | ids::zeInit
            | ids::zesInit
    );
    match Path::of(function) {
        _ if is_needed || Relevance::of(&SCHEMA.functions[function.index()]) != Relevance::None => {
            Gate::LASTING
        }
        Path::Kernels => Gate::LASTING,
        Path::Device if device::is_on() => 0,
        _ if is_hidden => Gate::SHUT,
        _ => 0,
    }
}

fn submits_others(function: &Function) -> bool {
    function.params.field("phCommandLists").is_some() || function.name.contains("AppendGraph")
}
