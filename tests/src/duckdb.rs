//! DuckDB, as the judge of what Parquet tables hold.

use crate::perfetto::Rows;
use crate::{cache, process};
use std::path::Path;
use std::process::Command;

/// Runs queries in which each folder of `tables` is a table of its name.
#[track_caller]
pub fn queries<const N: usize>(tables: impl AsRef<Path>, sql: [&str; N]) -> [Rows; N] {
    let mut command = Command::new(cache::file("duckdb/bin/python"));
    command.arg(cache::test_file("parquet/sql.py")).arg(tables.as_ref()).args(sql);
    serde_json::from_str::<Vec<Rows>>(&process::stdout(&mut command))
        .expect("sql.py prints rows")
        .try_into()
        .expect("one result for each query")
}
