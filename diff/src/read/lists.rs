//! The lists and queues of a run, and the streams that they become.
//!
//! A list that nothing was given to is left out. SYCL's runtime deals the commands of one queue out to several
//! lists in turn, where one more command would move all later ones to another list. Such lists become one stream.

use rustc_hash::FxHashMap;
use zetrace_timeline::ObjectName;

use super::fields::Builder;
use super::markers::Markers;
use crate::matching::description;
use crate::run::{EntryId, Stream, Value};

/// Two lists in turn are more often a program's own double buffering.
const MIN_LISTS_IN_TURN: usize = 3;
/// The field that says by how many lists a command is ahead of its turn.
const SKIPPED: &str = "skipped_lists";

pub struct List {
    name: ObjectName,
    /// Its own entry, then its commands.
    pub entries: Vec<EntryId>,
    pub barriers: Vec<EntryId>,
    pub is_regular: bool,
    pub is_in_order: bool,
    /// The command that last executed it.
    pub execution: Option<EntryId>,
    pub is_named: bool,
    /// The thread that made it, and how many commands that had given by then.
    birth: (u32, u64),
    /// The first and the last thread to feed it.
    pub feeders: Option<(u32, u32)>,
    is_shared: bool,
}

#[derive(Default)]
pub struct Lists {
    all: Vec<List>,
    indexes: FxHashMap<ObjectName, usize>,
    commands_by_thread: FxHashMap<u32, u64>,
    /// The lists that may have been given commands since the host last waited for the whole device.
    busy: Vec<usize>,
}

impl Lists {
    pub fn create(&mut self, name: ObjectName, head: EntryId, is_regular: bool, thread: u32) {
        let birth = (thread, self.commands_by_thread.get(&thread).copied().unwrap_or(0));
        self.indexes.insert(name, self.all.len());
        let entries = vec![head];
        self.all.push(List {
            name,
            entries,
            barriers: Vec::new(),
            is_regular,
            is_in_order: false,
            execution: None,
            is_named: false,
            birth,
            feeders: None,
            is_shared: false,
        });
    }

    #[inline]
    pub fn get(&mut self, name: ObjectName) -> Option<&mut List> {
        Some(&mut self.all[*self.indexes.get(&name)?])
    }

    #[inline]
    pub fn append(&mut self, name: ObjectName, command: EntryId, thread: u32) {
        let index = self.indexes[&name];
        let list = &mut self.all[index];
        list.entries.push(command);
        let (first, _) = list.feeders.unwrap_or((thread, thread));
        (list.feeders, list.is_shared) = (Some((first, thread)), list.is_shared || first != thread);
        *self.commands_by_thread.entry(thread).or_default() += 1;
        if !list.is_regular && self.busy.last() != Some(&index) {
            self.busy.push(index);
        }
    }

    /// The last command of each list that a thread has fed last, for when it waits for the whole device.
    pub fn take_last_commands(&mut self, thread: u32) -> Vec<EntryId> {
        self.busy.sort_unstable();
        self.busy.dedup();
        let own = self
            .busy
            .extract_if(.., |&mut index| self.all[index].feeders.is_some_and(|feeders| feeders.1 == thread));
        own.filter_map(|index| self.all[index].entries.last().copied()).collect()
    }

    pub fn finish(mut self, builder: &mut Builder) {
        builder.run.waits.sort_unstable();
        let mut markers = Markers::default();
        for list in &mut self.all {
            markers.take_out(&builder.run, &mut list.entries, &list.barriers, list.is_in_order);
        }
        markers.finish(&mut builder.run);
        self.all.sort_by_key(|list| list.birth);
        let run = &builder.run;
        let siblings = self.all.chunk_by(|a, b| {
            a.birth == b.birth && description(run, a.entries[0]) == description(run, b.entries[0])
        });
        let mut streams = Vec::new();
        for lists in siblings.collect::<Vec<_>>() {
            let fed = lists.iter().filter(|list| list.feeders.is_some() || list.is_named);
            match in_turn(lists, builder) {
                Some(stream) => streams.push(stream),
                None => streams.extend(fed.map(|list| stream(list, list.entries.clone()))),
            }
        }
        streams.sort_by_key(|stream| stream.entries[0]);
        builder.run.streams = streams;
    }
}

fn stream(list: &List, entries: Vec<EntryId>) -> Stream {
    Stream { name: list.name.to_string(), entries, thread: list.feeders.map(|feeders| feeders.0) }
}

/// The one stream of equal lists that were made together, if one thread fed them mostly in turn.
fn in_turn(lists: &[List], builder: &mut Builder) -> Option<Stream> {
    // The lists of another queue can be made at the same time, and the turn passes them over.
    let fed = lists.iter().rposition(|list| list.feeders.is_some())? + 1;
    let first = &lists[0];
    let lists = if first.entries[1..].len() > 1 { &lists[..fed] } else { lists };
    let suits = |list: &List| {
        !list.is_regular
            && !list.is_shared
            && !list.is_named
            && list.feeders.is_none_or(|fed| Some(fed) == first.feeders)
    };
    if lists.len() < MIN_LISTS_IN_TURN || first.feeders.is_none() || !lists.iter().all(suits) {
        return None;
    }
    let commands =
        lists.iter().enumerate().flat_map(|(at, list)| list.entries[1..].iter().map(move |&id| (id, at)));
    let mut commands: Vec<(EntryId, usize)> = commands.collect();
    commands.sort();
    let turns = [0].into_iter().chain(commands.iter().map(|command| command.1 + 1));
    let skips =
        commands.iter().zip(turns).map(|(&(id, at), turn)| (id, (at + lists.len() - turn) % lists.len()));
    let skips: Vec<_> = skips.filter(|skip| skip.1 != 0).collect();
    if 2 * skips.len() >= commands.len() {
        return None;
    }
    let key = builder.interner.text(SKIPPED);
    skips.into_iter().for_each(|(id, skipped)| builder.run.set(id, (key, Value::Unsigned(skipped as u64))));
    builder
        .run
        .set(first.entries[0], (builder.interner.text("lists_in_turn"), Value::Unsigned(lists.len() as u64)));
    Some(stream(
        first,
        [first.entries[0]].into_iter().chain(commands.into_iter().map(|command| command.0)).collect(),
    ))
}
