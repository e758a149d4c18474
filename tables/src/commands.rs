//! The table of commands, and that of the commands that run kernels.

use std::io;

use zetrace_timeline::Part;
use zetrace_timeline::device::{Action, Command, Row};

use crate::table::Cell;
use crate::table::Kind::{self, Integer, Text};
use crate::{Rows, json_object};

/// Both tables start with these.
pub(crate) const COLUMNS: &[(&str, Kind)] = &[
    ("name", Text),
    ("execution", Integer),
    ("device", Text),
    ("engine", Text),
    ("tid", Integer),
    ("submit_ns", Integer),
    ("start_ns", Integer),
    ("duration_ns", Integer),
    ("untimed", Text),
    ("args", Text),
];
pub(crate) const TRANSFER_COLUMNS: &[(&str, Kind)] = &[("category", Text), ("bytes", Integer)];
pub(crate) const LAUNCH_COLUMNS: &[(&str, Kind)] = &[
    ("group_count_x", Integer),
    ("group_count_y", Integer),
    ("group_count_z", Integer),
    ("group_size_x", Integer),
    ("group_size_y", Integer),
    ("group_size_z", Integer),
];

pub(crate) fn add(
    part: &Part,
    command: &Command,
    [commands, kernels]: [&mut Rows; 2],
    buffer: &mut Vec<u8>,
) -> io::Result<()> {
    json_object(buffer, |json| command.show(json));
    let (name, span) = (command.work.name(), command.span.ok());
    let device = command.engine.map(|engine| engine.device.to_string());
    let engine = command.engine.map(|engine| engine.to_string());
    let untimed = command.span.err().map(|reason| reason.to_string());
    let shared = [
        (*name).into(),
        command.execution.0.into(),
        device.as_deref().into(),
        engine.as_deref().into(),
        if let Row::Thread(tid) = command.submitted.row { tid.into() } else { Cell::Null },
        part.time_ns(command.submitted.start).into(),
        span.map(|span| part.time_ns(span.start)).into(),
        span.map(|span| span.end.0 - span.start.0).into(),
        untimed.as_deref().into(),
        Cell::Text(buffer),
    ];
    let axes = |triple: Option<[u32; 3]>| triple.map_or([Cell::Null; 3], |triple| triple.map(Cell::from));
    let mut bytes = None;
    match &command.work.action {
        Action::Launch(launch) => {
            kernels.add(&[&shared, &axes(launch.group_count), &axes(launch.group_size)])?
        }
        Action::Launches(_) => kernels.add(&[&shared, &axes(None), &axes(None)])?,
        Action::Transfer { bytes: moved, .. } => bytes = *moved,
        Action::Barrier | Action::Other => {}
    }
    commands.add(&[&shared, &[command.work.category().into(), bytes.into()]])
}
