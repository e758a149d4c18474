//! The table of calls.

use std::io;

use zetrace_timeline::{CallView, Part};

use crate::table::Cell;
use crate::table::Kind::{self, Integer, Text};
use crate::{Rows, json_object};

pub(crate) const COLUMNS: &[(&str, Kind)] = &[
    ("name", Text),
    ("seq", Integer),
    ("tid", Integer),
    ("start_ns", Integer),
    ("duration_ns", Integer),
    ("result", Text),
    ("args", Text),
];

pub(crate) fn add(part: &Part, call: &CallView, rows: &mut Rows, buffer: &mut Vec<u8>) -> io::Result<()> {
    json_object(buffer, |json| {
        call.show_params(json);
        call.show_detail(json);
        call.show_backtrace(json);
    });
    let args_len = buffer.len();
    call.shown_result().spell(buffer);
    let (args, result) = buffer.split_at(args_len);
    rows.add(&[&[
        call.function.name.into(),
        call.sequence.into(),
        call.thread.tid.into(),
        part.time_ns(call.start).into(),
        call.end.map(|end| end.0 - call.start.0).into(),
        Cell::Text(result),
        Cell::Text(args),
    ]])
}
