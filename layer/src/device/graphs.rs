//! Graphs. While an immediate list captures, its commands go to a script; so do those of any list that waits for an
//! event which the capture has signalled.

use rustc_hash::FxHashSet;
use zetrace_recording::ScriptId;

use super::Handle;
use super::script::Script;
use super::tracker::Tracker;

#[derive(Default)]
pub(super) struct Captures(Vec<Capture>);

struct Capture {
    script: ScriptId,
    /// The graph, if the program made it beforehand.
    graph: Option<Handle>,
    /// The list that began it, then those that it has forked to.
    lists: Vec<Handle>,
    signalled: FxHashSet<Handle>,
    paused: bool,
}

impl Captures {
    /// The script that a command goes to if it is appended to this immediate list with these waits.
    pub fn script_for(&self, list: Handle, waits: &[Handle]) -> Option<ScriptId> {
        let active = || self.0.iter().filter(|capture| !capture.paused);
        let forks = |capture: &&Capture| waits.iter().any(|event| capture.signalled.contains(event));
        active()
            .find(|capture| capture.lists.contains(&list))
            .or_else(|| active().find(forks))
            .map(|capture| capture.script)
    }

    /// A list has added to a capture's script something that signals `event`, or 0.
    pub fn captured(&mut self, script: ScriptId, list: Handle, event: Handle) {
        if let Some(capture) = self.0.iter_mut().find(|capture| capture.script == script) {
            if !capture.lists.contains(&list) {
                capture.lists.push(list);
            }
            capture.signalled.extend((event != 0).then_some(event));
        }
    }

    pub fn set_paused(&mut self, graph: Handle, paused: bool) {
        // A graph that the driver made has no handle here until its capture ends; it is then the only candidate.
        let known = self.0.iter().position(|capture| capture.graph == Some(graph));
        if let Some(index) = known.or_else(|| self.0.iter().position(|capture| capture.graph.is_none())) {
            self.0[index].paused = paused;
        }
    }
}

impl Tracker {
    pub fn capture_begun(&mut self, list: Handle, graph: Option<Handle>) {
        if !self.lists.contains_key(&list) {
            // Its appends come under another handle, and would pass for work that runs now.
            crate::say::line(format_args!(
                "a graph is captured from a list that the layer does not know; device timing ends here"
            ));
            self.lists.clear();
            return;
        }
        let script = self.new_script(Script::default());
        self.captures.0.push(Capture {
            script,
            graph,
            lists: vec![list],
            signalled: FxHashSet::default(),
            paused: false,
        });
    }

    /// `returned` is the graph that the call gave the program, if it did.
    pub fn capture_ended(&mut self, list: Handle, returned: Option<Handle>) -> Option<()> {
        let index = self.captures.0.iter().position(|capture| capture.lists[0] == list)?;
        let capture = self.captures.0.swap_remove(index);
        let unused = match capture.graph.or(returned) {
            Some(graph) => self.graphs.insert(graph, capture.script)?,
            None => capture.script,
        };
        self.drop_script(unused);
        Some(())
    }

    pub fn graph_instantiated(&mut self, graph: Handle, executable: Handle) -> Option<()> {
        let copy = self.copy_script(*self.graphs.get(&graph)?);
        self.graphs.insert(executable, copy);
        Some(())
    }
}
