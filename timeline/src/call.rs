//! A call with its schema, its times on the host's clock and the names of its objects.

use ddi_tables::{Access, Field, Function, Schema};
use zetrace_recording::read::{Call, Thread};
use zetrace_recording::{Fact, Nanos, Ticks};

use crate::kernels::Detail;
use crate::{ObjectName, Objects, Value};

/// One call, ready to be shown.
#[derive(Clone, Copy)]
pub struct CallView<'a> {
    /// How many calls of the process came before it.
    pub sequence: u64,
    /// The thread that made it.
    pub thread: &'a Thread,
    /// What was called.
    pub function: &'static Function,
    /// When the driver was entered.
    pub start: Nanos,
    /// When it returned, unless the recording ends first.
    pub end: Option<Nanos>,
    /// The objects as they are after the call; those that it used are still known by their names.
    pub objects: &'a Objects,
    /// What the layer learned during it.
    pub facts: &'a [Fact],
    /// What it made, ended or changed.
    pub detail: Option<&'a Detail>,
    /// What it gave its queue or immediate list to do, if [`crate::Wants::orders`] is set.
    pub orders: &'a [crate::device::Order],
    pub(crate) backtraces: &'a crate::backtraces::Backtraces,
    pub(crate) raw: RawCall<'a>,
}

impl<'a> CallView<'a> {
    /// A parameter.
    #[inline(always)]
    pub fn param(&self, name: &str) -> Option<Value<'a>> {
        self.raw.param(name)
    }

    /// The object in the first parameter, which the call is about.
    #[inline]
    pub fn subject(&self) -> Option<ObjectName> {
        let ddi_tables::Type::Handle(kind) = self.function.params.fields.first()?.ty else { return None };
        self.objects.handle(kind, self.raw.word_at(0)?, self.raw.call.start)
    }

    /// The object in a parameter.
    #[inline(always)]
    pub fn object(&self, name: &str) -> Option<ObjectName> {
        self.objects.name_of(self.param(name)?, self.raw.call.start)
    }

    /// The object in an input that is a handle, or those in one that is an array of handles.
    pub fn objects_in(&self, value: Value<'a>) -> impl Iterator<Item = ObjectName> + use<'a> {
        let (objects, at) = (self.objects, self.raw.call.start);
        std::iter::once(value).chain(value.elements()).filter_map(move |handle| objects.name_of(handle, at))
    }

    /// The object that the call returned through a parameter.
    pub fn created(&self, name: &str) -> Option<ObjectName> {
        self.objects.name_of(self.param(name)?.target()?, self.raw.end())
    }

    /// What an address meant when the call started.
    #[inline]
    pub fn pointer(&self, address: u64) -> crate::Pointer {
        self.objects.pointer(address, self.raw.call.start)
    }

    /// Its function's place in the recording's schema.
    #[inline]
    pub fn function_id(&self) -> ddi_tables::FunctionId {
        self.raw.call.function
    }

    /// The file name of the library that made it, where that is recorded. The program's own is empty.
    pub fn caller(&self) -> Option<&'a str> {
        self.facts.iter().find_map(|fact| if let Fact::Caller(file) = fact { Some(&**file) } else { None })
    }

    /// Whether it returned, and with no error.
    #[inline]
    pub fn succeeded(&self) -> bool {
        self.raw.succeeded()
    }

    /// What it returned, widened with zeros.
    pub fn result(&self) -> Option<u64> {
        self.raw.call.returned.map(|returned| returned.value)
    }
}

/// A call with its schema alone.
#[derive(Clone, Copy)]
pub(crate) struct RawCall<'a> {
    pub schema: &'static Schema,
    pub call: &'a Call,
}

impl<'a> RawCall<'a> {
    #[inline]
    pub fn function(self) -> &'static Function {
        &self.schema.functions[self.call.function.index()]
    }

    #[inline]
    pub fn params(self) -> Value<'a> {
        Value::params(self.schema, self.call)
    }

    #[inline(always)]
    pub fn param(self, name: &str) -> Option<Value<'a>> {
        Some(self.params().member(self.function().params.field(name)?))
    }

    /// A parameter that is an integer, an enum, a handle or an address.
    #[inline]
    pub fn word(self, name: &str) -> Option<u64> {
        self.param(name)?.word()
    }

    /// The eight bytes at an offset of the parameters.
    #[inline(always)]
    pub fn word_at(self, offset: u32) -> Option<u64> {
        Some(u64::from_le_bytes(*self.call.bytes().get(offset as usize..)?.first_chunk()?))
    }

    /// What a pointer parameter points to, if that is an integer, an enum, a handle or an address.
    pub fn output(self, name: &str) -> Option<u64> {
        self.param(name)?.target()?.word()
    }

    #[inline]
    pub fn succeeded(self) -> bool {
        self.call.returned.is_some_and(|returned| self.function().succeeded(returned.value))
    }

    /// The end of the call, or its start if it has none.
    #[inline]
    pub fn end(self) -> Ticks {
        self.call.returned.map_or(self.call.start, |returned| returned.end)
    }

    /// When the handles and addresses in a parameter had their meaning.
    #[inline]
    pub fn time_of(self, param: &Field) -> Ticks {
        if param.access == Access::In { self.call.start } else { self.end() }
    }
}
