//! Turning commands, lists and graphs into jobs, and waiting for them.

use std::sync::Arc;

use level_zero_sys::*;

use crate::abi::process::now_ns;
use crate::call::{FOREVER, Locked};
use crate::faults::Quirk;
use crate::model::command::{Batch, Command, Work};
use crate::model::event::{Signal, Wait};
use crate::model::graph::Recording;
use crate::model::list::{List, Queue};
use crate::model::objects::Handle;
use crate::model::stream::{Job, StreamId};
use crate::model::usage::Usage;
use crate::model::{Driver, engine};
use crate::refusal::Outcome;

/// As with a full ring on hardware, a caller that is this many jobs ahead of a working engine waits.
const RING_JOBS: usize = 1024;

/// Checked before anything is submitted, so that a refused call changes nothing.
fn check_alive(command: &Command) -> Outcome {
    command.usages().try_for_each(Usage::check_alive)?;
    match &command.work {
        Work::Lists(batches) => check_batches(batches),
        Work::Graph(recording) => recording.nodes.iter().try_for_each(|node| check_alive(&node.command)),
        _ => Ok(()),
    }
}

fn check_batches(batches: &[(Handle<List>, Batch)]) -> Outcome {
    batches.iter().try_for_each(|(_, batch)| {
        batch.usage.check_alive()?;
        batch.commands.iter().try_for_each(|command| check_alive(command))
    })
}

fn mark(waits: Vec<Wait>, signal: Option<Signal>) -> Job {
    Job { is_exclusive: true, waits, signal, ..Job::default() }
}

impl Driver {
    fn push(&mut self, id: StreamId, mut job: Job) {
        job.submit_ns = now_ns();
        if let Some(signal) = &job.signal {
            signal.state().issue();
        }
        if let Some(binding) = job.command.as_ref().and_then(|command| command.signal.as_ref()) {
            binding.signal.state().issue();
            self.point_event_to(binding);
        }
        let settings = self.settings;
        let stream = self.streams.get_mut(id);
        stream.pending.push_back(job);
        let engine = stream.engine;
        stream.thread.get_or_insert_with(|| engine::spawn(settings, id, engine)).unpark();
    }

    /// `job` has the waits, the signal and the holds that this execution adds to the command's own.
    fn push_command(&mut self, id: StreamId, command: &Arc<Command>, mut job: Job) {
        job.waits.extend(command.waits.iter().map(|binding| binding.signal.wait()));
        job.holds.extend(command.usages().map(Usage::hold));
        job.is_exclusive = command.in_order || command.work.is_exclusive();
        job.command = Some(command.clone());
        if let Work::Lists(_) | Work::Graph(_) = command.work {
            let begin = Signal::counter();
            self.push(id, mark(std::mem::take(&mut job.waits), Some(begin.clone())));
            match &command.work {
                Work::Lists(batches) => self.push_batches(id, batches),
                Work::Graph(recording) => job.waits = self.push_graph(id, recording, &begin),
                _ => {}
            }
            (job.is_exclusive, job.since) = (true, Some(begin));
        }
        self.push(id, job);
    }

    fn push_batches(&mut self, id: StreamId, batches: &[(Handle<List>, Batch)]) {
        for (_, batch) in batches {
            for command in &batch.commands {
                self.push_command(id, command, Job { holds: vec![batch.usage.hold()], ..Job::default() });
            }
            self.push(id, mark(Vec::new(), None));
        }
    }

    /// Runs each fork on the engine that it was captured from, and returns the waits for their ends.
    fn push_graph(&mut self, id: StreamId, recording: &Recording, begin: &Signal) -> Vec<Wait> {
        let owner = self.streams.get_mut(id).owner;
        let mut streams = vec![id];
        for (_, engine) in recording.branches.iter().skip(1) {
            let fork = self.streams.open(*engine, owner);
            self.push(fork, mark(vec![begin.wait()], None));
            streams.push(fork);
        }
        let ends: Vec<_> = recording.nodes.iter().map(|_| Signal::counter()).collect();
        for (node, end) in recording.nodes.iter().zip(&ends) {
            let waits = node.after.iter().map(|&earlier| ends[earlier].wait()).collect();
            let job = Job { waits, signal: Some(end.clone()), ..Job::default() };
            self.push_command(streams[node.branch], &node.command, job);
        }
        let join = |&fork| {
            let end = Signal::counter();
            self.push(fork, mark(Vec::new(), Some(end.clone())));
            self.streams.close(fork);
            end.wait()
        };
        streams[1..].iter().map(join).collect()
    }
}

impl Locked {
    pub fn submit_command(&mut self, queue: Queue, command: Arc<Command>) -> Outcome {
        check_alive(&command)?;
        self.push_command(queue.stream, &command, Job::default());
        self.finish_submission(queue)
    }

    pub fn submit_lists(&mut self, queue: Queue, lists: &[Handle<List>], fence: Option<Signal>) -> Outcome {
        self.check_device()?;
        let batches = self.batches(lists)?;
        self.check_engine(&queue.engine, &batches)?;
        check_batches(&batches)?;
        self.push_batches(queue.stream, &batches);
        if fence.is_some() {
            self.push(queue.stream, mark(Vec::new(), fence));
        }
        self.finish_submission(queue)
    }

    fn finish_submission(&mut self, queue: Queue) -> Outcome {
        if queue.mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS {
            return self.synchronize(&[queue.stream], FOREVER);
        }
        let allowed = if self.has_quirk(Quirk::FinishInAppend) {
            None
        } else if self.streams.get_mut(queue.stream).pending.len() > RING_JOBS {
            Some(RING_JOBS / 2)
        } else {
            return Ok(());
        };
        // A stream that waits for the host must not make the host wait for it.
        self.wait(FOREVER, |driver| {
            driver.streams.by_id.get(&queue.stream).is_none_or(|stream| {
                stream.is_at_rest() || allowed.is_some_and(|jobs| stream.pending.len() <= jobs)
            })
        })
    }

    /// Waits for what these streams have been given so far.
    pub fn synchronize(&mut self, streams: &[StreamId], timeout_ns: u64) -> Outcome {
        let goals: Vec<_> = streams.iter().map(|&id| (id, self.streams.get_mut(id).submitted())).collect();
        self.wait(timeout_ns, |driver| {
            let streams = &driver.streams.by_id;
            goals.iter().all(|(id, jobs)| streams.get(id).is_none_or(|stream| stream.has_finished(*jobs)))
        })
    }
}
