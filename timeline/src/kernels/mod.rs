//! Modules, kernels, launches and queues: what the layer learned about them, joined with the program's calls.

mod argument;
mod description;
mod detail;
mod launch;
mod module;
mod names;
mod queue;
mod settings;

use std::rc::Rc;

use ddi_tables::{Field, Type};
use rustc_hash::FxHashMap;
use zetrace_recording::read::Recording;
use zetrace_recording::{Fact, KernelDescription};

pub use argument::Argument;
use argument::Given;
pub use description::Description;
pub use detail::Detail;
pub use launch::{Kernel, Launch, Update};
pub(crate) use launch::{launched_groups, triple};
pub use module::Module;
pub use names::spellings;
pub use queue::Queue;
use settings::Settings;

use crate::call::RawCall;
use crate::{CallView, ObjectName, Objects};

#[derive(Clone, Copy)]
enum Effect {
    Builds,
    DestroysModule,
    Creates,
    Destroys,
    Sets(Setting),
    Launches,
    LaunchesWithArguments,
    GetsProfile,
    CreatesQueue,
    DestroysQueue,
}

#[derive(Clone, Copy)]
enum Setting {
    Argument,
    GroupSize,
    Offset,
}

fn effect_of(function: &str) -> Option<Effect> {
    Some(match function {
        "zeModuleCreate" => Effect::Builds,
        "zeModuleDestroy" => Effect::DestroysModule,
        "zeKernelCreate" => Effect::Creates,
        "zeKernelDestroy" => Effect::Destroys,
        "zeKernelSetArgumentValue" => Effect::Sets(Setting::Argument),
        "zeKernelSetGroupSize" => Effect::Sets(Setting::GroupSize),
        "zeKernelSetGlobalOffsetExp" => Effect::Sets(Setting::Offset),
        "zeCommandListAppendLaunchKernelWithArguments" => Effect::LaunchesWithArguments,
        name if name.contains("AppendLaunch") => Effect::Launches,
        "zetKernelGetProfileInfo" => Effect::GetsProfile,
        "zeCommandQueueCreate" | "zeCommandListCreateImmediate" => Effect::CreatesQueue,
        "zeCommandQueueDestroy" | "zeCommandListDestroy" => Effect::DestroysQueue,
        _ => return None,
    })
}

#[derive(Default)]
struct LiveModule {
    build: Option<Rc<Module>>,
    /// By name, as the module spells it.
    kernels: FxHashMap<Vec<u8>, Rc<Description>>,
}

/// The live modules, kernels and queues.
pub(crate) struct Kernels<'r> {
    recording: &'r Recording,
    effects: Vec<Option<Effect>>,
    modules: FxHashMap<ObjectName, LiveModule>,
    /// By the number of the kernel's name.
    settings: FxHashMap<u64, Settings>,
    queues: FxHashMap<ObjectName, Box<Queue>>,
    /// Whether each call that launches, or fails to, has [`Detail::Launches`].
    pub shows_all_launches: bool,
    /// Whether launches have their arguments.
    pub has_arguments: bool,
}

impl<'r> Kernels<'r> {
    pub fn new(recording: &'r Recording) -> Self {
        Self {
            recording,
            effects: recording.schema().functions.iter().map(|function| effect_of(function.name)).collect(),
            modules: FxHashMap::default(),
            settings: FxHashMap::default(),
            queues: FxHashMap::default(),
            shows_all_launches: false,
            has_arguments: true,
        }
    }

    /// Follows a call, and says what it shows beyond its parameters.
    #[inline]
    pub fn track(&mut self, call: &CallView) -> Option<Detail> {
        self.apply(self.effects[call.raw.call.function.index()]?, call)
    }

    /// Follows a call, unless it may show more than its parameters and so needs [`Self::track`]. Says whether it did.
    #[inline(always)]
    pub fn track_quietly(&mut self, call: RawCall, objects: &Objects) -> bool {
        match self.effects[call.call.function.index()] {
            None => {}
            Some(Effect::Sets(setting)) => _ = self.set(setting, call, objects),
            Some(_) => return false,
        }
        true
    }

    /// These are the commonest calls of all, so their parameters are read by position.
    fn set(&mut self, setting: Setting, call: RawCall, objects: &Objects) -> Option<()> {
        let [Field { ty: Type::Handle(kind), offset, .. }, first, second, third] =
            call.function().params.fields
        else {
            return None;
        };
        let kernel = objects.handle(*kind, call.word_at(*offset)?, call.call.start)?;
        let settings = self.settings.get_mut(&kernel.number).filter(|_| call.succeeded())?;
        let [first, second, third] = [first, second, third].map(|param| call.params().member(param));
        match setting {
            Setting::Argument => {
                settings.set_argument(launch::bounded_index(first)?, Given::of(third, second))
            }
            Setting::GroupSize => settings.group_size = launch::three([first, second, third]),
            Setting::Offset => settings.global_offset = launch::three([first, second, third])?,
        }
        Some(())
    }

    /// A launch of a kernel as it is at the time of `call`.
    pub fn launch(&self, object: ObjectName, group_count: Option<[u32; 3]>, call: &CallView) -> Launch {
        match self.settings.get(&object.number) {
            Some(settings) => Launch {
                arguments: self.has_arguments.then(|| settings.arguments(call)).flatten(),
                ..settings.launch(group_count)
            },
            None => {
                let nameless =
                    Description::new(object.to_string(), None, Default::default(), call.raw.schema);
                settings_of(object, Rc::new(nameless)).launch(group_count)
            }
        }
    }

    fn apply(&mut self, effect: Effect, call: &CallView) -> Option<Detail> {
        let succeeded = call.raw.succeeded();
        match effect {
            Effect::Builds => {
                let build = Rc::new(Module::of(call));
                if let Some(object) = build.object {
                    self.modules
                        .insert(object, LiveModule { build: Some(build.clone()), ..Default::default() });
                }
                return Some(Detail::Module(build));
            }
            Effect::LaunchesWithArguments => {
                let settings = self.settings.get_mut(&call.object("hKernel")?.number)?;
                let description = settings.kernel.description.clone();
                if succeeded {
                    settings.group_size = call.param("groupSizes").and_then(launch::group_size);
                    settings.set_all(call.passed());
                }
                return self.unseen_launches(call).or(Some(Detail::Arguments(description)));
            }
            Effect::Launches => return self.unseen_launches(call),
            _ if !succeeded => {}
            Effect::Creates => return self.create(call).map(Detail::Kernel),
            Effect::Sets(setting) => self.set(setting, call.raw, call.objects)?,
            Effect::Destroys => _ = self.settings.remove(&call.subject()?.number),
            Effect::DestroysModule => _ = self.modules.remove(&call.subject()?),
            Effect::GetsProfile => {
                return call.facts.iter().find_map(|fact| match fact {
                    Fact::Profile(profile) => Some(Detail::Profile(profile.clone())),
                    _ => None,
                });
            }
            Effect::CreatesQueue => {
                let queue = Box::new(Queue::created(call, self.recording)?);
                self.queues.insert(queue.object, queue.clone());
                return Some(Detail::Queue(queue));
            }
            Effect::DestroysQueue => {
                let queue = self.queues.remove(&call.subject()?)?;
                return Some(Detail::Queue(Box::new(queue.destroyed(call, self.recording))));
            }
        }
        None
    }

    fn create(&mut self, call: &CallView) -> Option<Rc<Description>> {
        let (object, name) = (call.created("phKernel")?, call.param("desc")?.field("pKernelName")?);
        let module = self.modules.entry(call.subject()?).or_default();
        let description = module.kernels.entry(name.pointed_bytes()?.into()).or_insert_with_key(|name| {
            let found = KernelDescription::from_facts(call.facts);
            let name = String::from_utf8_lossy(name).into();
            Rc::new(Description::new(name, module.build.clone(), found, call.raw.schema))
        });
        self.settings.insert(object.number, settings_of(object, description.clone()));
        Some(description.clone())
    }

    /// Without device timing no command shows a launch, so its call does.
    fn unseen_launches(&self, call: &CallView) -> Option<Detail> {
        let is_command = call.facts.iter().any(|fact| matches!(fact, Fact::Submitted(_) | Fact::Recorded(_)));
        if !self.shows_all_launches && (is_command || !call.raw.succeeded()) {
            return None;
        }
        let count = launched_groups(call);
        let kernels = call.objects_in(call.param("hKernel").or_else(|| call.param("phKernels"))?);
        Some(Detail::Launches(kernels.map(|kernel| self.launch(kernel, count, call)).collect()))
    }
}

fn settings_of(object: ObjectName, description: Rc<Description>) -> Settings {
    Settings::new(Rc::new(Kernel { object, name: description.short_name.clone(), description }))
}
