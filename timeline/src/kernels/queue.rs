//! A queue or an immediate list, from its creation to its end.

use zetrace_recording::Nanos;
use zetrace_recording::read::Recording;

use crate::show::{Scalar, Visitor};
use crate::{CallView, ObjectName};

/// The fields of `ze_command_queue_desc_t` that are shown.
const SETTINGS: [&str; 5] = ["ordinal", "index", "mode", "priority", "flags"];

/// A queue or an immediate list.
#[derive(Clone, Debug)]
pub struct Queue {
    /// Its handle's name.
    pub object: ObjectName,
    /// The handle's value, as the program has it.
    pub handle: u64,
    /// Its device.
    pub device: Option<ObjectName>,
    /// `compute` or `copy`, if its engine group is known to be either.
    pub engine: Option<&'static str>,
    settings: [Option<Scalar<'static>>; SETTINGS.len()],
    created: Act,
    destroyed: Option<Act>,
}

#[derive(Clone, Debug)]
struct Act {
    /// Since the start of the trace.
    at_ns: u64,
    by: Option<String>,
}

impl Act {
    fn new(call: &CallView, at: Nanos, recording: &Recording) -> Self {
        let by = call
            .caller()
            .map(|file| if file.is_empty() { &recording.process().program } else { file }.to_owned());
        Self { at_ns: at.0.saturating_sub(recording.clock().origin().0), by }
    }
}

impl Queue {
    pub(super) fn created(call: &CallView, recording: &Recording) -> Option<Self> {
        let output = call.function.params.fields.last()?.name;
        let desc = call.param("desc").or_else(|| call.param("altdesc"))?;
        let ordinal = desc.field("ordinal").and_then(crate::Value::word);
        Some(Self {
            object: call.created(output)?,
            handle: call.raw.output(output)?,
            device: call.object("hDevice"),
            engine: ordinal.and_then(|ordinal| crate::device::engine_kind(recording, call, ordinal as u32)),
            settings: SETTINGS.map(|name| call.scalar(desc.field(name)?)),
            created: Act::new(call, call.end?, recording),
            destroyed: None,
        })
    }

    pub(super) fn destroyed(self, call: &CallView, recording: &Recording) -> Self {
        Self { destroyed: Some(Act::new(call, call.start, recording)), ..self }
    }

    /// Gives all that is known of it to a visitor, as the entries of a struct.
    pub fn show(&self, visitor: &mut impl Visitor) {
        visitor.entry("name", Scalar::Object(self.object));
        visitor.entry("handle", Scalar::Hex(self.handle));
        visitor.known("device", self.device.map(Scalar::Object));
        visitor.known("engine", self.engine.map(Scalar::Name));
        SETTINGS.into_iter().zip(self.settings).for_each(|(name, setting)| visitor.known(name, setting));
        visitor.entry("created_ns", Scalar::Unsigned(self.created.at_ns));
        visitor.known("created_by", self.created.by.as_deref().map(Scalar::text));
        if let Some(destroyed) = &self.destroyed {
            visitor.entry("destroyed_ns", Scalar::Unsigned(destroyed.at_ns));
            visitor.known("destroyed_by", destroyed.by.as_deref().map(Scalar::text));
            visitor
                .entry("lifetime_ns", Scalar::Unsigned(destroyed.at_ns.saturating_sub(self.created.at_ns)));
        }
    }
}
