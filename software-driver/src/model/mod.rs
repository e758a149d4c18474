//! The simulated machine: its objects, its memory and its engines. Nothing here reads a C struct.

mod append;
pub mod clock;
pub mod command;
pub mod device;
mod engine;
pub mod event;
pub mod graph;
pub mod kernel;
pub mod list;
pub mod memory;
pub mod objects;
pub mod program;
mod report;
pub mod stream;
mod submit;
pub mod usage;

use level_zero_sys::{ZE_RESULT_ERROR_DEVICE_LOST, ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE};

use crate::faults::Quirk;
use crate::refusal::{Outcome, Refusal, ensure};
use crate::settings::Settings;
use device::Device;
use memory::Memory;
use objects::{Handle, Objects};
use stream::Streams;
use usage::Usage;

/// What a `ze_driver_handle_t` names.
pub struct Root;

pub struct Context;

pub struct Driver {
    pub settings: &'static Settings,
    pub objects: Objects,
    pub root: Handle<Root>,
    pub devices: Vec<Handle<Device>>,
    pub default_context: Handle<Context>,
    pub memory: Memory,
    pub streams: Streams,
    /// Once lost, the engines stand still and all work and all waits fail.
    pub lost: bool,
    pub waiting_hosts: usize,
    /// The rules that the current call broke without being refused.
    pub tolerated: Vec<String>,
}

impl Driver {
    pub fn new(settings: &'static Settings) -> Self {
        let mut objects = Objects::new(&settings.faults);
        Self {
            settings,
            root: objects.insert(Root),
            devices: device::create_all(&mut objects),
            default_context: objects.insert(Context),
            objects,
            memory: Memory::default(),
            streams: Streams::default(),
            lost: false,
            waiting_hosts: 0,
            tolerated: Vec::new(),
        }
    }

    pub fn check_device(&self) -> Outcome {
        ensure(!self.lost, ZE_RESULT_ERROR_DEVICE_LOST)
    }

    pub fn has_quirk(&self, quirk: Quirk) -> bool {
        self.settings.faults.strikes(quirk)
    }

    /// Reports that an object is in use. Intel's driver would go on, and so does a lenient one.
    pub fn in_use(&mut self, rule: String) -> Outcome {
        if self.lost {
            return Ok(());
        }
        if !self.has_quirk(Quirk::Lenient) {
            return Err(Refusal::misuse(ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE, rule));
        }
        self.tolerated.push(rule);
        Ok(())
    }

    pub fn check_idle(&mut self, usage: &Usage) -> Outcome {
        if usage.is_busy() { self.in_use(format!("a pending command uses {usage}")) } else { Ok(()) }
    }

    /// Ends the life of something that no pending command may use.
    pub fn release(&mut self, usage: &Usage) -> Outcome {
        self.check_idle(usage)?;
        usage.end();
        Ok(())
    }

    /// Destroys an object that has no live children.
    pub fn destroy<T: Send + 'static>(&mut self, handle: Handle<T>) -> Outcome<T> {
        let children = self.objects.children(handle)?;
        if children > 0 {
            self.in_use(format!("{handle} has {children} live children"))?;
        }
        self.objects.remove(handle)
    }
}
