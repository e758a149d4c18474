//! A module's build: the flags and the log that the layer adds to it, and what is recorded of it afterwards.

use std::cell::Cell;
use std::sync::{Arc, Mutex};

use level_zero_sys::*;
use zetrace_modules::{Error, content_hash, profile};
use zetrace_recording::write::Stream;
use zetrace_recording::{CodeForm, CodePiece, Constant, Fact, ModuleDescription, Number};

use super::inputs::{self, Input};
use super::registry::{self, Module};
use super::{Handle, parse, queries};
use crate::driver::own;
use crate::passing::Passing;
use crate::readable::Readable;
use crate::session;
use crate::thread::Thread;

const MAX_CONSTANTS: u32 = 1 << 14;
const MAX_LOG_BYTES: usize = 16 << 20;
/// Of a longer log, the start is recorded.
const RECORDED_LOG_BYTES: usize = 64 << 10;
const CODE_PIECE_BYTES: usize = 1 << 20;

/// A build that is in the driver. The call may point into it, so it stays in its box.
pub(super) struct Build {
    original: ze_module_desc_t,
    /// What the driver is given when the layer adds flags.
    desc: ze_module_desc_t,
    program: ze_module_program_exp_desc_t,
    each_flags: Vec<usize>,
    /// With a NUL. Empty unless the layer adds flags.
    flags: Vec<u8>,
    /// Where the program wants the log's handle, or 0.
    log_slot: usize,
    /// Where the driver puts it instead, which shows whether it has.
    own_log: Option<Cell<Handle>>,
    /// What the program's slot held before the call.
    stale_log: Option<Handle>,
    /// The loader wraps the handles but not that of a failed build's log, and crashes if it is given that.
    is_wrapped: bool,
    problems: Vec<String>,
}

impl Build {
    pub fn prepare(call: &mut Passing, readable: &mut Readable) -> Option<Box<Self>> {
        let (original, log_slot) = (call.pointee("desc", readable)?, call.word("phBuildLog"));
        let settings = &session::start().settings;
        let mut build = Box::new(Self {
            original,
            desc: original,
            program: Default::default(),
            each_flags: Vec::new(),
            flags: Vec::new(),
            log_slot,
            own_log: None,
            stale_log: readable.value(log_slot),
            is_wrapped: registry::lock().drivers.get(&call.subject()).is_some_and(|driver| driver.is_wrapped),
            problems: Vec::new(),
        });
        if settings.device && !build.is_wrapped && (log_slot == 0 || build.stale_log.is_some()) {
            call.set(call.named("phBuildLog"), build.own_log.insert(Cell::new(0)).as_ptr() as usize);
        }
        if settings.profile_flags != 0 {
            match build.add_flags(readable, settings.profile_flags) {
                Some(()) => call.set(call.named("desc"), &raw const build.desc as usize),
                None => build.problems.push("the profile flags could not be added to its build flags".into()),
            }
        }
        Some(build)
    }

    /// Of several strings of flags the last counts, so that one is changed.
    fn add_flags(&mut self, readable: &mut Readable, added: u32) -> Option<()> {
        let all = inputs::flags(readable, &self.original);
        let texts = all.iter().map(|&flags| inputs::text(readable, flags)).collect::<Option<Vec<_>>>()?;
        let own = texts.iter().filter_map(|text| profile::requested(text)).next_back().unwrap_or(0);
        // Intel's driver joins the strings with nothing between them.
        let flags = [b" ", &*profile::request(texts.last()?, own | added), b"\0"].concat();
        if all.len() == 1 {
            self.desc.pBuildFlags = flags[1..].as_ptr().cast();
        } else {
            let (address, program) = inputs::program(readable, &self.original)?;
            // Links of unknown size cannot be copied, so this one must be the first.
            if address != self.original.pNext as usize || all.len() != 1 + program.count as usize {
                return None;
            }
            self.each_flags = all[1..].to_vec();
            *self.each_flags.last_mut()? = flags.as_ptr() as usize;
            self.program =
                ze_module_program_exp_desc_t { pBuildFlags: self.each_flags.as_mut_ptr().cast(), ..program };
            self.desc.pNext = (&raw const self.program).cast();
        }
        self.flags = flags;
        Some(())
    }

    /// Gives the program the log that it asked for.
    ///
    /// # Safety
    /// The driver has returned, and the program's call has not.
    pub unsafe fn hand_over_log(&self) {
        if let (Some(log @ 1..), 1..) = (self.own_log.as_ref().map(Cell::get), self.log_slot) {
            // SAFETY: the driver would have written there.
            unsafe { (self.log_slot as *mut Handle).write_unaligned(log) };
        }
    }

    /// Records the module, and remembers it if it was built.
    pub fn finish(mut self, thread: &mut Thread, call: &Passing, value: u64) {
        let Thread { readable, stream, .. } = thread;
        let mut found =
            ModuleDescription { problems: std::mem::take(&mut self.problems), ..Default::default() };
        let mut module = Module::default();
        self.settle_log(readable, value, &mut found);
        if let [_, flags @ .., _] = &self.flags[..] {
            found.changed_flags = Some(String::from_utf8_lossy(flags).into());
        }
        match inputs::of(readable, &self.original) {
            Some(inputs) => self.read(readable, stream, &inputs, &mut module, &mut found),
            None => found.problems.push("its list of inputs cannot be read".into()),
        }
        stream.fact(&Fact::Module(Box::new(found)));

        if let (0, Some(handle)) = (value, call.pointee("phModule", readable)) {
            let mut all = inputs::flags(readable, &self.original).into_iter();
            module.has_profile_flags = !self.flags.is_empty()
                || all.any(|flags| inputs::text(readable, flags).and_then(profile::requested).is_some());
            let mut registry = registry::lock();
            module.driver = registry.drivers.get(&call.subject()).copied();
            registry.modules.insert(handle, Arc::new(Mutex::new(module)));
        }
    }

    fn settle_log(&self, readable: &mut Readable, value: u64, found: &mut ModuleDescription) {
        let changed = || readable.value(self.log_slot).filter(|&log| Some(log) != self.stale_log);
        let Some(log @ 1..) = self.own_log.as_ref().map(Cell::get).or_else(changed) else { return };
        if value != 0 && self.is_wrapped {
            found.problems.push("a loader that wraps handles cannot give the log of a failed build".into());
        } else if value != 0 {
            found.log = log_text(log as _);
        }
        if self.log_slot == 0 {
            // SAFETY: the log is the layer's own.
            _ = unsafe { own!(zeModuleBuildLogDestroy(log as _)) };
        }
    }

    fn read(
        &self,
        readable: &mut Readable,
        stream: &mut Stream,
        inputs: &[Input],
        module: &mut Module,
        found: &mut ModuleDescription,
    ) {
        let size = inputs.iter().fold(0_usize, |sum, input| sum.saturating_add(input.size));
        found.size = Some(size as u64);
        let codes = Error::check_size("module", size).map_err(|error| error.to_string()).and_then(|()| {
            let codes = inputs.iter().map(|input| inputs::bytes(readable, input.address, input.size));
            codes.collect::<Option<Vec<_>>>().ok_or("its code cannot be read".into())
        });
        let codes = codes.map_err(|problem| found.problems.push(problem)).unwrap_or_default();
        found.hash = (!codes.is_empty()).then(|| content_hash(&codes));
        for (index, input) in inputs.iter().enumerate() {
            let code = codes.get(index);
            code.inspect(|code| keep_code(stream, CodeForm::Input(index as u32), code));
            let types = code.filter(|_| self.original.format == ZE_MODULE_FORMAT_IL_SPIRV).and_then(|code| {
                let types = parse(|| module.contents.read_spirv(code).map_err(|error| error.to_string()));
                types.flatten().map_err(|problem| found.problems.push(problem)).ok()
            });
            found.constants.extend(constants(readable, input.constants, |id| types.as_ref()?(id)));
        }
    }
}

/// Records code, if the user asked for that.
pub(super) fn keep_code(stream: &mut Stream, form: CodeForm, code: &[u8]) {
    if session::start().settings.modules {
        for piece in code.chunks(CODE_PIECE_BYTES) {
            stream.fact(&Fact::Code(Box::new(CodePiece { form, bytes: piece.into() })));
        }
    }
}

/// Only the SPIR-V says how many bytes a value has.
fn constants(
    readable: &mut Readable,
    address: usize,
    type_of: impl Fn(u32) -> Option<(Number, usize)>,
) -> Vec<Constant> {
    let Some(given) = readable.value::<ze_module_constants_t>(address) else { return Vec::new() };
    let constant = |index| {
        let id = inputs::element(readable, given.pConstantIds, index)?;
        let (number, size) = type_of(id).unzip();
        let value = inputs::element(readable, given.pConstantValues, index).zip(size);
        let bytes = value.and_then(|(value, size)| inputs::bytes(readable, value as usize, size));
        Some(Constant { id, number, bytes: bytes.unwrap_or_default().into() })
    };
    (0..given.numConstants.min(MAX_CONSTANTS)).map_while(constant).collect()
}

fn log_text(log: ze_module_build_log_handle_t) -> Option<String> {
    // SAFETY: the driver has just made the log, and the buffer has the size that it asked for.
    let text = queries::fetch(MAX_LOG_BYTES, |size, buffer| unsafe {
        own!(zeModuleBuildLogGetString(log, size, buffer.cast()))
    });
    let mut text = queries::until_nul(text.ok()?);
    if text.len() > RECORDED_LOG_BYTES {
        text.truncate(RECORDED_LOG_BYTES);
        text.extend("…(cut)".as_bytes());
    }
    Some(String::from_utf8_lossy_owned(text))
}
