//! Appending a command: its events are bound, then it is recorded, captured or submitted.

use std::sync::Arc;

use ddi_tables::FunctionId;
use level_zero_sys::*;

use crate::call::Locked;
use crate::model::Driver;
use crate::model::command::{Command, Work};
use crate::model::event::{Binding, Event, Signal};
use crate::model::list::List;
use crate::model::objects::Handle;
use crate::refusal::{Outcome, Refusal, require};

impl Driver {
    pub fn bind(&self, handle: Handle<Event>) -> Outcome<Binding> {
        let Event { signal, has_timestamps, usage, .. } = self.objects.get(handle)?;
        Ok(Binding {
            event: handle,
            signal: signal.clone(),
            has_timestamps: *has_timestamps,
            usage: usage.clone(),
        })
    }

    pub fn bind_all(&self, events: &[Handle<Event>]) -> Outcome<Vec<Binding>> {
        events.iter().map(|&event| self.bind(event)).collect()
    }

    /// Binds the event that a command of this list signals. A counter-based one gets a new signal.
    pub fn bind_signal(&self, list: &List, event: Handle<Event>) -> Outcome<Binding> {
        let mut binding = self.bind(event)?;
        if binding.is_counter_based() {
            let needed = match list.queue {
                Some(_) => ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE,
                None => ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE,
            };
            require(list.is_in_order(), "an out-of-order list cannot signal a counter-based event")?;
            let allowed = self.objects.get(event)?.counter_flags & needed != 0;
            require(allowed, "the counter-based event was not made for this kind of list")?;
            binding.signal = Signal::counter();
        }
        Ok(binding)
    }

    /// Makes a counter-based event, if it still lives, stand for a command's signal.
    pub fn point_event_to(&mut self, binding: &Binding) {
        if binding.is_counter_based()
            && let Ok(event) = self.objects.get_mut(binding.event)
            && event.is_counter_based()
        {
            event.signal = binding.signal.clone();
        }
    }
}

impl Locked {
    pub fn append(
        &mut self,
        function: FunctionId,
        handle: Handle<List>,
        work: Work,
        signal: Handle<Event>,
        waits: &[Handle<Event>],
    ) -> Outcome {
        self.check_device()?;
        let list = self.objects.get(handle)?;
        require(!list.is_closed, "the list is closed")?;
        if !work.kernels().is_empty() && !list.engine.group().computes {
            let rule = "a copy engine cannot launch kernels";
            return Err(Refusal::misuse(ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE, rule));
        }
        match &work {
            Work::Lists(batches) => self.check_engine(&list.immediate()?.engine, batches)?,
            Work::Graph(_) => drop(list.immediate()?),
            _ => {}
        }
        let signal = signal.optional().map(|event| self.bind_signal(list, event)).transpose()?;
        let (queue, in_order) = (list.queue, list.is_in_order());
        let command =
            Command { function, list: handle, in_order, work, signal, waits: self.bind_all(waits)? };

        // As on Intel's driver, lists and graphs run at once.
        if !matches!(command.work, Work::Lists(_) | Work::Graph(_))
            && let Some(graph) = self.capturing_graph(&command)?
        {
            return self.capture(graph, command);
        }
        let Some(queue) = queue else {
            if let Some(signal) = &command.signal {
                self.point_event_to(signal);
            }
            self.objects.get_mut(handle)?.commands.push(Arc::new(command));
            return Ok(());
        };
        self.submit_command(queue, Arc::new(command))
    }
}
