//! Capturing commands into a graph.
//!
//! An immediate list that waits on an event signalled in a capture joins that capture as a fork. Such waits
//! become edges between nodes, so a replay needs no event to be reset.

use std::mem;
use std::sync::Arc;

use level_zero_sys::*;

use crate::model::Driver;
use crate::model::command::Command;
use crate::model::device::Engine;
use crate::model::list::List;
use crate::model::objects::Handle;
use crate::refusal::{Outcome, Refusal, ensure, require};

#[derive(Clone)]
pub struct Node {
    pub command: Arc<Command>,
    /// An index into [`Recording::branches`].
    pub branch: usize,
    /// The earlier nodes that it waits for.
    pub after: Vec<usize>,
}

#[derive(Clone, Default)]
pub struct Recording {
    /// The list that began the capture, then each fork.
    pub branches: Vec<(Handle<List>, Engine)>,
    /// In the order of capture.
    pub nodes: Vec<Node>,
}

impl Recording {
    /// Whether each fork is waited for by a branch that began before it.
    pub fn is_joined(&self) -> bool {
        (1..self.branches.len()).all(|fork| {
            let earlier = self.nodes.iter().filter(|node| node.branch < fork);
            earlier.flat_map(|node| &node.after).any(|&awaited| self.nodes[awaited].branch == fork)
        })
    }
}

#[derive(Default)]
pub struct Graph {
    pub recording: Recording,
    pub is_capturing: bool,
    pub on_destruction: Vec<Box<dyn Fn() + Send>>,
}

pub struct ExecutableGraph {
    pub recording: Arc<Recording>,
    pub source: Handle<Graph>,
}

impl Driver {
    pub fn check_can_capture(&self, list: Handle<List>) -> Outcome {
        let list = self.objects.get(list)?;
        let is_asynchronous = list.immediate()?.mode != ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
        require(is_asynchronous && list.capture.is_none(), "the list is synchronous or captures already")
    }

    /// Makes a list the first or a further branch of a capture.
    pub fn add_branch(&mut self, handle: Handle<Graph>, list: Handle<List>) -> Outcome {
        self.check_can_capture(list)?;
        let engine = self.objects.get(list)?.engine;
        let graph = self.objects.get_mut(handle)?;
        graph.is_capturing = true;
        graph.recording.branches.push((list, engine));
        self.objects.get_mut(list)?.capture = Some(handle);
        Ok(())
    }

    /// The graph that takes this command, if any. Its list forks here if it has to.
    pub fn capturing_graph(&mut self, command: &Command) -> Outcome<Option<Handle<Graph>>> {
        let mut capture = self.objects.get(command.list)?.capture;
        for wait in &command.waits {
            let Some((graph, _)) = self.objects.get(wait.event)?.captured else { continue };
            if capture.is_none() {
                self.add_branch(graph, command.list)?;
            }
            ensure(*capture.get_or_insert(graph) == graph, ZE_RESULT_ERROR_GRAPH_CAPTURE_MERGE_ATTEMPT)?;
        }
        if let (None, Some(signal)) = (capture, &command.signal)
            && signal.is_counter_based()
            && self.objects.get(signal.event)?.captured.is_some()
        {
            let rule = format!("{} belongs to a capture", signal.event);
            return Err(Refusal::misuse(ZE_RESULT_ERROR_GRAPH_INTERNAL_EVENT, rule));
        }
        Ok(capture)
    }

    pub fn capture(&mut self, handle: Handle<Graph>, mut command: Command) -> Outcome {
        let mut after = Vec::new();
        for wait in mem::take(&mut command.waits) {
            match self.objects.get(wait.event)?.captured {
                Some((_, node)) => after.push(node),
                None => command.waits.push(wait),
            }
        }
        let signal = command.signal.as_ref().map(|signal| signal.event);
        let Recording { branches, nodes } = &mut self.objects.get_mut(handle)?.recording;
        let branch = branches.iter().position(|branch| branch.0 == command.list).unwrap_or(0);
        let index = nodes.len();
        nodes.push(Node { command: Arc::new(command), branch, after });
        if let Some(event) = signal {
            self.objects.get_mut(event)?.captured = Some((handle, index));
        }
        Ok(())
    }

    /// Gives the lists and events of a capture back to their usual work.
    pub fn end_capture(&mut self, handle: Handle<Graph>) -> Outcome {
        let graph = self.objects.get_mut(handle)?;
        if !mem::take(&mut graph.is_capturing) {
            return Ok(());
        }
        let Recording { branches, nodes } = graph.recording.clone();
        for (list, _) in branches {
            if let Ok(list) = self.objects.get_mut(list) {
                list.capture = None;
            }
        }
        for signal in nodes.iter().filter_map(|node| node.command.signal.as_ref()) {
            if let Ok(event) = self.objects.get_mut(signal.event) {
                event.captured = None;
            }
        }
        Ok(())
    }
}
