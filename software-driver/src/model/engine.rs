//! The thread that runs one stream.
//!
//! A command is in the log, and has let go of all that it used, before anyone can see that it finished.

use std::thread::{self, Thread};
use std::time::Duration;

use crate::abi::process::now_ns;
use crate::call::Locked;
use crate::faults::Quirk;
use crate::model::command::Done;
use crate::model::device::Engine;
use crate::model::report::{Execution, describe};
use crate::model::stream::{Job, StreamId, Turn};
use crate::settings::Settings;

struct Running {
    job: Job,
    turn: Turn,
    done: Done,
    end_ns: u64,
}

struct Worker {
    driver: Locked,
    stream: StreamId,
    engine: Engine,
    running: Vec<Running>,
}

pub fn spawn(settings: &'static Settings, stream: StreamId, engine: Engine) -> Thread {
    let work = move || Worker { driver: Locked::new(settings), stream, engine, running: Vec::new() }.run();
    let name = format!("ze-{}{}", engine.group().name, engine.index);
    thread::Builder::new().name(name).spawn(work).expect("a thread for the engine").thread().clone()
}

impl Worker {
    fn run(mut self) {
        while !self.driver.lost {
            let now = now_ns();
            if let Some(running) = self.running.pop_if(|running| running.end_ns <= now) {
                self.finish(running);
                continue;
            }
            let stream = self.driver.streams.get_mut(self.stream);
            if let Some((job, turn)) = stream.start_next() {
                self.start(job, turn);
            } else if let Some(next) = self.running.last() {
                self.driver.unlocked(|| thread::park_timeout(Duration::from_nanos(next.end_ns - now)));
            } else if stream.is_closed && stream.pending.is_empty() {
                self.driver.streams.by_id.remove(&self.stream);
                return;
            } else {
                // A submitter may be waiting for the stream to come to rest.
                self.driver.wake_hosts();
                self.driver.unlocked(thread::park);
            }
        }
    }

    fn start(&mut self, job: Job, turn: Turn) {
        let (settings, device) = (self.driver.settings, self.engine.place.device);
        let done = job.command.as_ref().map_or_else(Done::default, |command| {
            if let Some(binding) = &command.signal {
                binding.signal.state().start(settings.clock.kernel_ticks(device, turn.start_ns));
            }
            self.driver.unlocked(|| command.work.perform(settings, device, turn.start_ns))
        });
        let end_ns = turn.start_ns.saturating_add(done.duration_ns);
        self.driver.streams.get_mut(self.stream).book(turn, end_ns);
        // The one that ends first is last.
        let position = self.running.partition_point(|other| other.end_ns > end_ns);
        self.running.insert(position, Running { job, turn, done, end_ns });
    }

    fn finish(&mut self, Running { job, turn, done, end_ns }: Running) {
        let settings = self.driver.settings;
        let start_ns = job.since.as_ref().map_or(turn.start_ns, |begin| begin.state().span_ns[0]);
        let span_ns = [start_ns, end_ns];
        let ticks = span_ns.map(|ns| settings.clock.kernel_ticks(self.engine.place.device, ns));
        let stream = self.driver.streams.get_mut(self.stream);
        stream.finish(turn);
        if let Some(command) = &job.command {
            let mut reported = ticks;
            if let Some(binding) = &command.signal {
                if binding.has_timestamps {
                    reported = falsify(settings, ticks);
                }
                binding.signal.state().finish(span_ns, reported);
            }
            if let Some(log) = &settings.log {
                let (submit_ns, is_falsified) = (job.submit_ns, reported != ticks);
                let execution = Execution { stream, done, submit_ns, span_ns, ticks, is_falsified };
                log.write("command", describe(command, &execution));
            }
        }
        if let Some(signal) = &job.signal {
            signal.state().finish(span_ns, ticks);
        }
        self.driver.streams.wake_waiting();
        self.driver.wake_hosts();
    }
}

fn falsify(settings: &Settings, [start, end]: [u64; 2]) -> [u64; 2] {
    match [Quirk::ZeroTimestamps, Quirk::ReversedTimestamps].map(|quirk| settings.faults.strikes(quirk)) {
        [true, _] => [0, 0],
        [_, true] => [end, start],
        _ => [start, end],
    }
}
