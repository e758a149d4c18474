//! Recordings as Parquet tables, for engines that query a whole cluster's worth.
//!
//! A recording adds one file to each table, as `TABLE/rank=N/NAME.parquet`. Nothing is folded.

#![forbid(unsafe_code)]

mod allocations;
mod calls;
mod commands;
mod table;

use std::io;
use std::path::Path;

use zetrace_recording::Process;
use zetrace_timeline::show::{Group, Json, Visitor};
use zetrace_timeline::{Event, Part};

use allocations::Allocations;
use table::{Cell, Kind, Table};

/// The tables, each of which is a folder.
pub const TABLES: [&str; 4] = ["calls", "commands", "kernels", "allocations"];

/// Adds a recording to the tables in `folder`, as files with this name, and returns the number of calls and commands.
pub fn write(part: Part, folder: &Path, name: &str) -> io::Result<u64> {
    let process = part.recording.process();
    let create = |table: &str, columns: &[&[(&str, Kind)]]| {
        let folder = folder.join(table).join(format!("rank={}", process.rank.unwrap_or(0)));
        std::fs::create_dir_all(&folder)?;
        let columns = [&columns.concat()[..], &[("host", Kind::Text), ("pid", Kind::Integer)]].concat();
        let table = Table::create(&folder.join(format!("{name}.parquet")), &columns)?;
        io::Result::Ok(Rows { table, process })
    };
    let [calls, commands, kernels, allocations] = TABLES;
    let mut calls = create(calls, &[calls::COLUMNS])?;
    let mut commands = create(commands, &[commands::COLUMNS, commands::TRANSFER_COLUMNS])?;
    let mut kernels = create(kernels, &[commands::COLUMNS, commands::LAUNCH_COLUMNS])?;
    let mut allocations = Allocations::new(part, create(allocations, &[allocations::COLUMNS])?);
    let mut buffer = Vec::new();
    let (_, extent) = part.replay_observed(
        |call| allocations.track(call),
        |event| match event {
            Event::Call(call) => calls::add(&part, call, &mut calls, &mut buffer),
            Event::Command(command) => {
                commands::add(&part, command, [&mut commands, &mut kernels], &mut buffer)
            }
            _ => Ok(()),
        },
    )?;
    allocations.finish(extent.end)?;
    kernels.table.finish()?;
    Ok(calls.table.finish()? + commands.table.finish()?)
}

/// A table whose rows end with the process that they are from.
struct Rows<'a> {
    table: Table,
    process: &'a Process,
}

impl Rows<'_> {
    fn add(&mut self, cells: &[&[Cell]]) -> io::Result<()> {
        let process = [self.process.host.as_str().into(), self.process.pid.into()];
        self.table.add(cells.iter().copied().flatten().chain(&process).copied())
    }
}

/// Fills `buffer` with a JSON object.
fn json_object(buffer: &mut Vec<u8>, entries: impl FnOnce(&mut Json)) {
    buffer.clear();
    Json::new(buffer).group(Group::Struct, entries);
}
