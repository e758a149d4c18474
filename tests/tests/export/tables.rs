//! Parquet, as DuckDB reads it.

use serde_json::Value;
use zetrace_tests::{duckdb, perfetto, process, product};

use crate::{DEMO, assert_same, export, exporting};

#[test]
fn the_tables_hold_what_the_trace_holds() {
    let (tables, _kept) = export(DEMO.recording(), "tables", &["--format", "parquet"]);
    let from_tables = duckdb::queries(
        tables,
        [
            "select name, count(*), sum(duration_ns), min(start_ns) from calls group by 1 order by 1",
            "select start_ns, duration_ns, name, category, bytes from commands order by 1, 2, 3",
            "select start_ns, name, group_count_x, group_size_x, args->>'list' from kernels order by 1, 2, 5",
            "select allocated_ns, name, bytes, function from allocations where freed_ns > allocated_ns order by 1",
        ],
    );
    let from_trace = perfetto::queries(
        DEMO.trace().path,
        [
            "select name, sum(iif(busy is null, 1, extract_arg(arg_set_id, 'args.count'))), sum(ifnull(busy, dur)), \
                min(ts) from (select *, extract_arg(arg_set_id, 'args.in_calls_ns') as busy from slice) \
                where category = 'api' group by 1 order by 1",
            "select ts, dur, name, category, extract_arg(arg_set_id, 'args.bytes') from slice \
                where category not in ('api', 'zetrace', 'flow') order by 1, 2, 3",
            "select ts, name, extract_arg(arg_set_id, 'args.group_count[0]'), \
                extract_arg(arg_set_id, 'args.group_size[0]'), extract_arg(arg_set_id, 'args.list') \
                from slice where category = 'kernel' order by 1, 2, 5",
            "select ts + dur, extract_arg(arg_set_id, 'args.pptr'), extract_arg(arg_set_id, 'args.size'), name \
                from slice where name glob 'zeMemAlloc*' order by 1",
        ],
    );
    assert!(from_tables.iter().all(|rows| !rows.is_empty()));
    assert_same(&from_tables, &from_trace);
}

#[test]
fn the_tables_add_up_to_the_summary() {
    let mut summary = product::zetrace();
    summary.arg("summary").arg(DEMO.recording()).args(["--format", "json"]);
    let summary: Value = serde_json::from_str(&process::stdout(&mut summary)).unwrap();
    let (tables, _kept) = export(DEMO.recording(), "t.parquet", &[]);
    for table in ["calls", "kernels"] {
        let sql = format!("select name, count(*), sum(duration_ns) from {table} group by 1 order by 1");
        let entries = summary[table].as_array().unwrap().iter();
        let mut rows =
            Vec::from_iter(entries.map(|entry| ["name", "count", "total_ns"].map(|key| entry[key].clone())));
        rows.sort_by_key(|[name, ..]| name.as_str().map(str::to_owned));
        assert_eq!(duckdb::queries(&tables, [&sql])[0], rows);
    }
}

#[test]
fn a_cut_applies_to_the_tables_and_an_empty_one_can_still_be_read() {
    let (tables, _kept) = export(DEMO.recording(), "t.parquet", &["--function", "zeContextCreate"]);
    let [calls, kernels] =
        duckdb::queries(tables, ["select name, rank from calls", "select name from kernels"]);
    assert_eq!((calls, kernels), (vec![vec![Value::from("zeContextCreate"), 0.into()]], vec![]));
}

#[test]
fn a_folder_that_is_in_use_is_left_alone() {
    let before = DEMO.files();
    let outcome =
        exporting(DEMO.recording(), DEMO.folder().to_str().unwrap(), &["--format", "parquet"]).finish();
    assert!(outcome.stderr.contains("new or empty folder"), "{}", outcome.stderr);
    assert_eq!((outcome.status.code(), DEMO.files()), (Some(2), before));
}
