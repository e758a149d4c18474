//! Which calls concern device timing. Commands are found by the roles of their parameters in the schema, so a new
//! function that signals an event is timed with no change here.

use ddi_tables::{Access, Count, FUNCTION_COUNT, Field, FunctionId, HandleKind, Role, SCHEMA, Type, ids};

/// What a call means for device timing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Hook {
    None,
    /// It appends to the list in its first parameter.
    Append(Appended),
    Execute,
    /// Success shows that the event in its first parameter is signalled.
    QueryEvent,
    /// Success shows that the work of the queue, list, fence or device in its first parameter has finished.
    Synchronize,
    /// It only names events.
    UseEvents,
    /// It makes, changes or ends a list, an event or the like.
    Manage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Appended {
    Command,
    Signal,
    Wait,
    Reset,
    Lists,
    Graph,
}

/// Where a function has the parameters that all appends share.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub hook: Hook,
    /// The event that it signals or resets.
    pub event: Option<&'static Field>,
    pub waits: Option<&'static Field>,
}

pub(super) static SHAPES: [Shape; FUNCTION_COUNT] = {
    let mut shapes = [Shape { hook: Hook::None, event: None, waits: None }; FUNCTION_COUNT];
    let mut index = 0;
    while index < FUNCTION_COUNT {
        shapes[index] = shape(FunctionId(index as u16));
        index += 1;
    }
    shapes
};

const EVENT: HandleKind = first_handle(ids::zeEventDestroy).unwrap();
const LIST: HandleKind = first_handle(ids::zeCommandListDestroy).unwrap();

pub(crate) const fn is_hooked(function: FunctionId) -> bool {
    !matches!(shape(function).hook, Hook::None)
}

pub(crate) fn is_append(function: FunctionId) -> bool {
    matches!(SHAPES[function.index()].hook, Hook::Append(_))
}

/// Whether the call needs the tracker only if [`super::concerns`] says so for its first parameter.
pub(crate) const fn is_event_query(function: FunctionId) -> bool {
    matches!(shape(function).hook, Hook::QueryEvent)
}

/// Whether a parameter gives the driver an event, or an array of them.
pub(super) const fn passes_events(param: &Field) -> bool {
    matches!(param.access, Access::In)
        && matches!(param.ty, Type::Handle(EVENT) | Type::Pointer(Type::Handle(EVENT), Count::Field(_)))
}

/// Whether a parameter returns a new event.
pub(super) const fn creates_event(param: &Field) -> bool {
    matches!((param.role, &param.ty), (Role::Creates, Type::Pointer(Type::Handle(EVENT), Count::One)))
}

const fn first_handle(function: FunctionId) -> Option<HandleKind> {
    match SCHEMA.functions[function.index()].params.fields {
        [Field { ty: Type::Handle(kind), .. }, ..] => Some(*kind),
        _ => None,
    }
}

const fn shape(function: FunctionId) -> Shape {
    let (mut signal, mut waits, mut event, mut creates) = (None, None, None, false);
    let mut params = SCHEMA.functions[function.index()].params.fields;
    while let [param, rest @ ..] = params {
        match param.role {
            Role::Signals => signal = Some(param),
            Role::Awaits => waits = Some(param),
            _ if passes_events(param) => event = Some(param),
            _ => creates |= creates_event(param),
        }
        params = rest;
    }
    let appends = matches!(first_handle(function), Some(LIST));
    let hook = match function {
        ids::zeCommandListAppendSignalEvent | ids::zeCommandListAppendSignalEventWithParameters => {
            Hook::Append(Appended::Signal)
        }
        ids::zeCommandListAppendEventReset => Hook::Append(Appended::Reset),
        ids::zeCommandListImmediateAppendCommandListsExp
        | ids::zeCommandListImmediateAppendCommandListsWithParameters => Hook::Append(Appended::Lists),
        ids::zeCommandListAppendGraphExp | ids::zeCommandListAppendGraphExt => Hook::Append(Appended::Graph),
        ids::zeCommandQueueExecuteCommandLists => Hook::Execute,
        ids::zeEventHostSynchronize
        | ids::zeEventQueryStatus
        | ids::zeEventQueryKernelTimestamp
        | ids::zeEventQueryKernelTimestampsExt => Hook::QueryEvent,
        ids::zeCommandListHostSynchronize
        | ids::zeCommandQueueSynchronize
        | ids::zeDeviceSynchronize
        | ids::zeFenceHostSynchronize
        | ids::zeFenceQueryStatus => Hook::Synchronize,
        // A stand-in has another pool.
        ids::zeEventGetEventPool => Hook::None,
        _ if creates || is_managing(function) => Hook::Manage,
        _ if appends && signal.is_some() => Hook::Append(Appended::Command),
        _ if appends && waits.is_some() => Hook::Append(Appended::Wait),
        _ if event.is_some() => Hook::UseEvents,
        _ => Hook::None,
    };
    Shape { hook, event: if signal.is_some() { signal } else { event }, waits }
}

const fn is_managing(function: FunctionId) -> bool {
    matches!(
        function,
        ids::zeContextDestroy
            | ids::zeCommandQueueCreate
            | ids::zeCommandQueueDestroy
            | ids::zeFenceDestroy
            | ids::zeCommandListCreate
            | ids::zeCommandListCreateImmediate
            | ids::zeCommandListCreateCloneExp
            | ids::zeCommandListReset
            | ids::zeCommandListDestroy
            | ids::zeCommandListGetNextCommandIdExp
            | ids::zeCommandListGetNextCommandIdWithKernelsExp
            | ids::zeCommandListUpdateMutableCommandSignalEventExp
            | ids::zeCommandListUpdateMutableCommandWaitEventsExp
            | ids::zeEventPoolCreate
            | ids::zeEventPoolOpenIpcHandle
            | ids::zeEventPoolGetFlags
            | ids::zeEventPoolDestroy
            | ids::zeEventPoolCloseIpcHandle
            | ids::zeEventHostReset
            | ids::zeEventDestroy
            | ids::zeEventCounterBasedCloseIpcHandle
            | ids::zexCounterBasedEventCloseIpcHandle
            | ids::zeCommandListBeginGraphCaptureExp
            | ids::zeCommandListBeginGraphCaptureExt
            | ids::zeCommandListBeginCaptureIntoGraphExp
            | ids::zeCommandListBeginCaptureIntoGraphExt
            | ids::zeCommandListEndGraphCaptureExp
            | ids::zeCommandListEndGraphCaptureExt
            | ids::zeGraphPauseCaptureExt
            | ids::zeGraphResumeCaptureExt
            | ids::zeCommandListInstantiateGraphExp
            | ids::zeGraphInstantiateExt
            | ids::zeGraphDestroyExp
            | ids::zeGraphDestroyExt
            | ids::zeExecutableGraphDestroyExp
            | ids::zeExecutableGraphDestroyExt
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_function_that_signals_an_event_is_an_append() {
        let mut commands = 0;
        for (function, shape) in SCHEMA.functions.iter().zip(&SHAPES) {
            let takes_signal = function.params.field("hSignalEvent").is_some()
                || function.params.fields.iter().any(|param| param.role == Role::Signals);
            if takes_signal && !function.name.contains("UpdateMutable") {
                assert!(matches!(shape.hook, Hook::Append(_)) && shape.event.is_some(), "{}", function.name);
                commands += usize::from(shape.hook == Hook::Append(Appended::Command));
            }
        }
        assert!(commands > 30, "{commands}");
    }
}
