//! Counts what ran: the commands of a regular list or of a graph once for each time that it is executed.

use rustc_hash::FxHashMap;
use zetrace_timeline::device::{Action, Images, Work};
use zetrace_timeline::kernels::Detail;
use zetrace_timeline::{CallView, MemoryKind, ObjectName};

use super::effect::Effect;
use crate::run::Totals;

#[derive(Clone, Copy, Default)]
struct Load {
    launches: u64,
    bytes_copied: u64,
}

impl Load {
    fn add(&mut self, other: Self) {
        self.launches = self.launches.saturating_add(other.launches);
        self.bytes_copied = self.bytes_copied.saturating_add(other.bytes_copied);
    }
}

#[derive(Default)]
pub struct Tally {
    pub images: Images,
    ran: Load,
    /// Of regular lists, of graphs, and of immediate lists while they capture a graph.
    held: FxHashMap<ObjectName, Load>,
    live_bytes: u64,
    peak_bytes: u64,
    host_waits: u64,
}

impl Tally {
    #[inline]
    pub fn track(&mut self, call: &CallView, effect: Effect) {
        for (allocation, freed) in call.objects.changed_allocations() {
            if !matches!(allocation.kind, MemoryKind::Virtual | MemoryKind::Imported) {
                let change = if *freed { u64::saturating_sub } else { u64::saturating_add };
                self.live_bytes = change(self.live_bytes, allocation.bytes);
                self.peak_bytes = self.peak_bytes.max(self.live_bytes);
            }
        }
        match effect {
            _ if !call.succeeded() => {}
            Effect::Waits => self.host_waits += 1,
            Effect::Commands => _ = self.command(call),
            Effect::Creates(param) | Effect::CreatesList(param) => _ = self.created(call, param),
            _ if call.function.params.fields.first().is_none_or(|first| first.name != "hCommandList") => {}
            _ => _ = self.capture(call),
        }
    }

    pub fn totals(&self) -> Totals {
        let Load { launches, bytes_copied } = self.ran;
        Totals { launches, bytes_copied, peak_memory: Some(self.peak_bytes), waits: self.host_waits }
    }

    fn command(&mut self, call: &CallView) -> Option<()> {
        let list = call.subject()?;
        let mut load = Load::default();
        if let Some(Detail::Launches(launches)) = call.detail {
            load.launches = launches.len() as u64;
        } else if let Some(Action::Transfer { source: Some(_), bytes, .. }) =
            Work::of_transfer(call, &self.images).map(|work| work.action)
        {
            load.bytes_copied = bytes.unwrap_or(0);
        } else if call.function.name == "zeCommandListReset" {
            *self.held.get_mut(&list)? = load;
        } else {
            let executed = call.objects_in(call.param("phCommandLists").or_else(|| call.param("hGraph"))?);
            executed.filter_map(|object| self.held.get(&object)).for_each(|&held| load.add(held));
        }
        self.held.get_mut(&list).unwrap_or(&mut self.ran).add(load);
        Some(())
    }

    fn created(&mut self, call: &CallView, param: &str) -> Option<()> {
        self.capture(call);
        let object = call.created(param)?;
        if object.stem == "image" {
            self.images.created(call);
        } else if call.function.name == "zeCommandListCreate" {
            self.held.insert(object, Load::default());
        } else if let Some(&source) = self.held.get(&call.subject()?) {
            self.held.insert(object, source);
        }
        Some(())
    }

    fn capture(&mut self, call: &CallView) -> Option<()> {
        let name = call.function.name.strip_prefix("zeCommandList")?;
        if name.starts_with("Begin") {
            self.held.insert(call.subject()?, Load::default());
        } else if name.starts_with("EndGraphCapture") {
            let captured = self.held.remove(&call.subject()?)?;
            self.held.insert(call.created("phGraph")?, captured);
        }
        Some(())
    }
}
