//! Ranks under real launchers, and their merge. Every launcher stays on this host's loopback interface.

use std::path::Path;

use ddi_tables::{SCHEMA, ids};
use serde_json::{Value, json};
use zetrace_recording::write::{Recorder, Stream, now, sample_clocks};
use zetrace_recording::{Process, encode_schema};
use zetrace_tests::{Compile, Loader, Run, cache, duckdb, perfetto, product};

use crate::{export, export_both, exporting_within, program};

const RANKS: u32 = 8;

/// The ranks pass a token downwards, so their kernels have an order that no clock has a say in.
fn assert_ring_merges_in_order(mpi: &str, launcher_flags: &str) {
    let mpi = cache::file(mpi);
    let compile = Compile::new("export/ring.c").link(Loader::V1_8).arg("-isystem").arg(mpi.join("include"));
    let ring = compile.arg(mpi.join("libmpi.so")).program();
    let launch = Run::on_software_driver(mpi.join("mpiexec"), Loader::V1_8).env("UCX_TLS", "self,sm");
    let launch = launch.args(launcher_flags.split_whitespace()).args(["-n", &RANKS.to_string()]);
    let job = launch.arg(product::zetrace_path()).args(["run", "--"]).arg(&ring).succeed();
    for rank in 0..RANKS {
        let is_of_rank = |path: &Path| path.to_string_lossy().contains(&format!(".rank{rank}."));
        assert_eq!(job.files().iter().filter(|path| is_of_rank(path)).count(), 2, "{:?}", job.files());
    }

    let merged = export_both(job.folder(), &[]);
    let [turns, processes] = perfetto::queries(
        merged.trace().path,
        [
            "select substr(process.name, 1, 6) from slice join thread_track on track_id = thread_track.id \
                join thread using (utid) join process using (upid) where category = 'kernel' order by ts",
            "select substr(name, 1, 6) from process where name glob '*(on *)' order by pid",
        ],
    );
    let names = |ranks: Vec<u32>| Vec::from_iter(ranks.iter().map(|rank| [format!("rank {rank}")]));
    assert_eq!(turns, names((0..RANKS).rev().chain((0..RANKS).rev()).collect()));
    assert_eq!(processes, names((0..RANKS).collect()));

    let (tables, _kept) = export(job.folder(), "t.parquet", &["--rank", "1,5-6"]);
    let [turns] = duckdb::queries(tables, ["select rank from kernels order by start_ns"]);
    assert_eq!(turns, [[6], [5], [1], [6], [5], [1]]);
}

#[test]
fn ranks_of_mpich_merge_in_order() {
    assert_ring_merges_in_order("mpich", "-launcher fork -hosts 127.0.0.1 -localhost 127.0.0.1");
}

#[test]
fn ranks_of_open_mpi_merge_in_order() {
    assert_ring_merges_in_order(
        "openmpi",
        "--allow-run-as-root --oversubscribe --mca plm isolated --mca oob_tcp_if_include lo --mca pml ob1 \
         --mca btl self,vader --mca osc sm",
    );
}

#[test]
fn hosts_with_equal_pids_and_no_rank_zero_merge_on_the_wall_clock() {
    const LATER_NS: u64 = 7_000_000_000;
    let (folder, schema, origin) = (tempfile::tempdir().unwrap(), encode_schema(&SCHEMA), sample_clocks());
    for (host, rank, origin_unix_ns) in [("a", 10, 1 << 60), ("b", 9, (1 << 60) + LATER_NS)] {
        let (host, rank, pid) = (host.to_owned(), Some(rank), 77);
        let path = folder.path().join(format!("{host}.zetrace"));
        let process =
            Process { host, rank, pid, program: "app".into(), origin, origin_unix_ns, ..Process::default() };
        let recorder = Recorder::create(&path, &process, &schema, None, |error| panic!("{error}")).unwrap();
        let mut stream = Stream::new(recorder);
        stream.enter(ids::zeFenceReset, &[0; 8]);
        stream.leave(now(), 0);
        drop(stream);
        recorder.finish();
    }
    let merged = export_both(folder.path(), &[]).trace();
    let names = merged.events().iter().filter(|event| event["name"] == "process_name");
    assert_eq!(
        Value::from_iter(names.map(|event| event["args"]["name"].clone())),
        json!(["rank 9: app[77] (on b)", "rank 10: app[77] (on a)"])
    );
    let [later, earlier] = merged.slices()[..] else { panic!("{:?}", merged.slices()) };
    assert!(later["pid"] != earlier["pid"] && later["tid"] != earlier["tid"]);

    let alone = export(folder.path().join("b.zetrace"), "t.json", &[]).1.trace();
    let nanos = |slice: &Value| (slice["ts"].as_f64().unwrap() * 1e3).round() as u64;
    assert_eq!(nanos(later), nanos(alone.slices()[0]) + LATER_NS);
    assert_eq!(nanos(export(folder.path(), "t.json", &["--rank", "9"]).1.trace().slices()[0]), nanos(later));
}

#[test]
fn a_thousand_recordings_merge_under_256_open_files_and_1_gb() {
    const LIMITS: &str = "ulimit -n 256 && ulimit -v 1000000";
    let program = program("named");
    let script = r#"for rank in $(seq 0 1023); do SLURM_PROCID=$rank "$0" k || exit; done"#;
    let run = Run::on_software_driver("sh", Loader::V1_8).args(["-c", script]).arg(&program);
    let job = run.traced().env("ZETRACE_EXPORT", "none").succeed();

    let [trace, tables] =
        ["t.pftrace", "t.parquet"].map(|name| exporting_within(LIMITS, job.folder(), name, &[]).succeed());
    let sql = "select count(distinct track_id) from slice where category = 'kernel'";
    assert_eq!(perfetto::query(trace.folder().join("t.pftrace"), sql), [[1024]]);
    let [ranks] =
        duckdb::queries(tables.folder().join("t.parquet"), ["select count(distinct rank) from kernels"]);
    assert_eq!(ranks, [[1024]]);
}
