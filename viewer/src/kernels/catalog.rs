//! The entries of each list, as JSON objects with the keys that slices have. Every format is made from them,
//! one at a time, since such an object takes many times the memory of what it shows.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use anyhow::Result;
use serde_json::{Value, json};
use zetrace_recording::read::Recording;
use zetrace_timeline::device::Action;
use zetrace_timeline::kernels::{Description, Detail, Launch, Module, Queue};
use zetrace_timeline::show::{Group, Json, Scalar, Visitor};
use zetrace_timeline::{Event, ObjectName, replay};

use super::List;

/// A kernel with its launches.
struct Used {
    description: Rc<Description>,
    launches: u64,
    device_ns: Option<u64>,
    group_sizes: BTreeSet<[u32; 3]>,
}

#[derive(Default)]
pub struct Catalog {
    kernels: Vec<Used>,
    /// The position in `kernels` of each description, which is kept alive there.
    kernel_positions: HashMap<*const Description, usize>,
    modules: Vec<Rc<Module>>,
    queues: Vec<Queue>,
    queue_positions: HashMap<ObjectName, usize>,
}

impl Catalog {
    pub fn of(recording: &Recording) -> Result<Self> {
        let mut all = Self::default();
        replay(recording, |event| {
            all.see(event);
            Ok::<_, !>(())
        })?;
        Ok(all)
    }

    pub fn entries(&self, list: List) -> impl ExactSizeIterator<Item = Value> {
        let count = match list {
            List::Kernels => self.kernels.len(),
            List::Modules => self.modules.len(),
            List::Queues => self.queues.len(),
        };
        let mut text = Vec::new();
        (0..count).map(move |index| {
            text.clear();
            Json::new(&mut text).group(Group::Struct, |json| match list {
                List::Kernels => self.kernels[index].show(json),
                List::Modules => self.modules[index].show(json),
                List::Queues => self.queues[index].show(json),
            });
            serde_json::from_slice(&text).unwrap_or_else(|error| json!({"problems": [error.to_string()]}))
        })
    }

    fn see(&mut self, event: &Event) {
        match event {
            Event::Call(call) | Event::Hidden(call) => {
                call.detail.into_iter().for_each(|detail| self.see_detail(detail))
            }
            Event::Command(command) => match &command.work.action {
                Action::Launch(launch) => {
                    self.count(launch, command.span.ok().map(|span| span.end.0 - span.start.0))
                }
                Action::Launches(launches) => launches.iter().for_each(|launch| self.count(launch, None)),
                _ => {}
            },
            _ => {}
        }
    }

    fn see_detail(&mut self, detail: &Detail) {
        match detail {
            Detail::Module(module) => self.modules.push(module.clone()),
            Detail::Kernel(description) => {
                self.kernel_positions.entry(Rc::as_ptr(description)).or_insert_with(|| {
                    let description = description.clone();
                    self.kernels.push(Used {
                        description,
                        launches: 0,
                        device_ns: None,
                        group_sizes: BTreeSet::new(),
                    });
                    self.kernels.len() - 1
                });
            }
            Detail::Launches(launches) => launches.iter().for_each(|launch| self.count(launch, None)),
            Detail::Queue(queue) => match self.queue_positions.remove(&queue.object) {
                Some(position) => self.queues[position] = (**queue).clone(),
                None => {
                    self.queue_positions.insert(queue.object, self.queues.len());
                    self.queues.push((**queue).clone());
                }
            },
            _ => {}
        }
    }

    fn count(&mut self, launch: &Launch, device_ns: Option<u64>) {
        let Some(&position) = self.kernel_positions.get(&Rc::as_ptr(&launch.kernel.description)) else {
            return;
        };
        let used = &mut self.kernels[position];
        used.launches += 1;
        used.device_ns = used.device_ns.into_iter().chain(device_ns).reduce(u64::saturating_add);
        used.group_sizes.extend(launch.group_size);
    }
}

impl Used {
    fn show(&self, json: &mut Json) {
        let description = &self.description;
        description.show(json);
        json.entry("launches", Scalar::Unsigned(self.launches));
        json.known("device_ns", self.device_ns.map(Scalar::Unsigned));
        json.list("group_sizes", &self.group_sizes, |json, size| {
            json.group(Group::Array, |json| {
                size.iter().for_each(|&side| json.scalar(Scalar::Unsigned(side.into())))
            });
        });
        let spilled = description.found.properties.map(|found| found.spill_bytes).filter(|&bytes| bytes > 0);
        let spills = spilled.map(|bytes| format!("spills {bytes} bytes of registers to memory"));
        let unfilled = self.group_sizes.iter().filter_map(|&size @ [x, y, z]| {
            let (idle, lanes) = (description.idle_lanes(size)?, description.subgroup_size()?);
            (idle > 0).then(|| {
                format!("group size {x}x{y}x{z} does not fill its sub-groups of {lanes}: {idle} idle")
            })
        });
        json.list("warnings", spills.into_iter().chain(unfilled), |json, warning| {
            json.scalar(Scalar::text(&warning))
        });
    }
}
