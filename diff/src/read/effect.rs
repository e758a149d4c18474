//! What each function means for a comparison.

use ddi_tables::{Function, Role, Schema, Type};

/// Handles that commands use as they use memory.
const OBJECT_STEMS: [&str; 6] =
    ["image", "sampler", "graph", "executable_graph", "physical_mem", "semaphore"];
const FEEDER_STEMS: [&str; 2] = ["list", "queue"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    None,
    Allocates,
    Builds,
    /// It makes an object, which it returns through this parameter.
    Creates(&'static str),
    /// Likewise a list or a queue.
    CreatesList(&'static str),
    /// It gives a list or a queue a command, or changes the commands that it has.
    Commands,
    Waits,
    Polls,
    Signals,
    /// It resets the event or the fence in this parameter.
    Resets(&'static str),
    Releases,
}

pub fn effects(schema: &Schema) -> Vec<Effect> {
    schema.functions.iter().map(|function| effect_of(function, schema)).collect()
}

fn effect_of(function: &Function, schema: &Schema) -> Effect {
    let stem_of = |ty: &Type| match ty {
        Type::Handle(kind) | Type::Pointer(Type::Handle(kind), _) => schema.handles[kind.index()],
        _ => "",
    };
    let params = function.params.fields;
    let creating = |stems: &[&str]| {
        let param =
            params.iter().find(|param| param.role == Role::Creates && stems.contains(&stem_of(&param.ty)));
        param.map(|param| param.name)
    };
    let is_for_list = params.first().is_some_and(|first| FEEDER_STEMS.contains(&stem_of(&first.ty)));
    match function.name {
        "zeModuleCreate" => Effect::Builds,
        "zeEventQueryStatus" | "zeFenceQueryStatus" => Effect::Polls,
        "zeEventHostSignal" => Effect::Signals,
        "zeEventHostReset" | "zeCommandListAppendEventReset" => Effect::Resets("hEvent"),
        "zeFenceReset" => Effect::Resets("hFence"),
        "zeCommandQueueExecuteCommandLists" | "zeCommandListReset" => Effect::Commands,
        name if name.ends_with("Synchronize") => Effect::Waits,
        name if is_for_list && (name.contains("Append") || name.contains("UpdateMutable")) => {
            Effect::Commands
        }
        _ if let Some(param) = creating(&FEEDER_STEMS) => Effect::CreatesList(param),
        _ if let Some(param) = creating(&OBJECT_STEMS) => Effect::Creates(param),
        _ if function.params.field("pptr").is_some() => Effect::Allocates,
        _ if params.first().is_some_and(|first| first.role == Role::Releases) => Effect::Releases,
        _ => Effect::None,
    }
}
