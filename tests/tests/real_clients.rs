//! Programs that others wrote, traced on Intel's real driver: they behave as they do untraced,
//! and their calls reach the log, the Chrome trace and Perfetto.

use std::collections::BTreeMap;
use zetrace_tests::{ChromeTrace, Device, Loader, Log, Run, cache, perfetto};

/// The two Level Zero adapters of SYCL's Unified Runtime, which use the API very differently.
#[derive(Clone, Copy)]
enum Adapter {
    V1,
    V2,
}

impl Adapter {
    fn typical_calls(self) -> &'static [&'static str] {
        match self {
            Self::V1 => &["zeKernelSetArgumentValue", "zeCommandListAppendLaunchKernel", "zeEventPoolCreate"],
            // The second is reached only through `zeDriverGetExtensionFunctionAddress`.
            Self::V2 => &["zeCommandListAppendLaunchKernelWithArguments", "zexCounterBasedEventCreate2"],
        }
    }
}

fn dpnp(script: &str, device: Device, adapter: Adapter) -> Run {
    let use_v2 = match adapter {
        Adapter::V1 => "0",
        Adapter::V2 => "1",
    };
    Run::client(script, device).env("SYCL_UR_USE_LEVEL_ZERO_V2", use_v2)
}

fn lstopo() -> Run {
    // Only the GPU: the machine's own memory can change size between two runs.
    Run::on_rig(cache::lstopo(), Device::Bmg).args(["--verbose", "--only", "osdev"])
}

/// Runs a program untraced and traced, and checks all that holds for every client.
/// `proof` is text that the program prints only when it has reached the GPU.
#[track_caller]
fn assert_traced_faithfully(run: Run, proof: &str, expected_calls: &[&str]) -> (Log, ChromeTrace) {
    let untraced = run.succeed();
    assert!(untraced.stdout.contains(proof), "no {proof:?} in {}", untraced.stdout);
    let traced = run.traced().succeed();
    assert_eq!(traced.stdout, untraced.stdout);

    let (log, trace) = (traced.log(), traced.trace());
    let trace_name = trace.path.file_name().unwrap().to_str().unwrap();
    let added: Vec<_> = traced.stderr.lines().filter(|line| !untraced.stderr.contains(line)).collect();
    std::assert_matches!(added[..], [line] if line.contains(trace_name), "added to stderr: {added:?}");

    for function in expected_calls {
        let calls = log.calls_to(function);
        assert!(calls.iter().any(|call| call["result"] == "ZE_RESULT_SUCCESS"), "{function}: {calls:?}");
    }
    assert_eq!(calls_in_trace(&trace), calls_in_log(&log));
    perfetto::assert_imports_whole(&trace);
    (log, trace)
}

fn calls_in_log(log: &Log) -> BTreeMap<&str, u64> {
    tally(log.functions().into_iter().map(|function| (function, 1)))
}

fn calls_in_trace(trace: &ChromeTrace) -> BTreeMap<&str, u64> {
    tally(trace.slices_in("api").into_iter().map(|slice| {
        let name = slice["name"].as_str().unwrap();
        // A folded run of polls has a `count`, but so have functions with a parameter of that name.
        let is_poll = name.contains("Query") || name.ends_with("Synchronize");
        (name, slice["args"]["count"].as_u64().filter(|_| is_poll).unwrap_or(1))
    }))
}

fn tally<'a>(calls: impl Iterator<Item = (&'a str, u64)>) -> BTreeMap<&'a str, u64> {
    let mut totals = BTreeMap::new();
    for (function, count) in calls {
        *totals.entry(function).or_default() += count;
    }
    totals
}

fn assert_tiny_dpnp_is_traced(device: Device, adapter: Adapter) {
    assert_traced_faithfully(dpnp("tiny_dpnp.py", device, adapter), "Intel(R)", adapter.typical_calls());
}

fn assert_more_dpnp_is_traced(adapter: Adapter) {
    // The threads of more_dpnp.py, and the launches of each.
    const THREADS: usize = 4;
    const LAUNCHES: usize = 200;

    let run = dpnp("more_dpnp.py", Device::Bmg, adapter);
    let (log, _) = assert_traced_faithfully(run, "ok timer True", adapter.typical_calls());
    let mut launches_by_thread = BTreeMap::<u64, usize>::new();
    for call in log.calls() {
        if call["function"].as_str().unwrap().starts_with("zeCommandListAppendLaunchKernel") {
            *launches_by_thread.entry(call["tid"].as_u64().unwrap()).or_default() += 1;
        }
    }
    // A thread that finishes early may be given a second task.
    let finished_tasks: usize = launches_by_thread.values().map(|launches| launches / LAUNCHES).sum();
    assert_eq!(finished_tasks, THREADS, "{launches_by_thread:?}");
}

#[test]
fn dpnp_is_traced_unchanged_on_the_first_adapter() {
    assert_tiny_dpnp_is_traced(Device::Bmg, Adapter::V1);
}

#[test]
fn dpnp_is_traced_unchanged_on_the_second_adapter() {
    assert_tiny_dpnp_is_traced(Device::Bmg, Adapter::V2);
}

#[test]
fn dpnp_is_traced_unchanged_on_older_gpus() {
    assert_tiny_dpnp_is_traced(Device::Dg2, Adapter::V1);
    assert_tiny_dpnp_is_traced(Device::Pvc, Adapter::V2);
}

#[test]
fn dpnp_with_threads_and_onemkl_is_traced_unchanged_on_the_first_adapter() {
    assert_more_dpnp_is_traced(Adapter::V1);
}

#[test]
fn dpnp_with_threads_and_onemkl_is_traced_unchanged_on_the_second_adapter() {
    assert_more_dpnp_is_traced(Adapter::V2);
}

#[test]
fn pyzes_is_traced_unchanged_with_its_sysman_calls() {
    let run = Run::client("pyzes_example.py", Device::Bmg);
    let calls = ["zesInit", "zesDeviceGetProperties", "zesMemoryGetState", "zesFrequencyGetState"];
    let (log, _) = assert_traced_faithfully(run, "modelName: Intel(R) Arc(TM) B580 Graphics", &calls);
    let properties = &log.calls_to("zesDeviceGetProperties")[0]["args"]["pProperties"];
    assert_eq!(properties["modelName"], "Intel(R) Arc(TM) B580 Graphics");
}

#[test]
fn lstopo_is_traced_unchanged_into_files_of_its_own_name() {
    let calls = ["zeDeviceGetProperties", "zesDeviceGetProperties"];
    let (_, trace) = assert_traced_faithfully(lstopo(), "LevelZeroNumSlices=5", &calls);
    let name = trace.path.file_name().unwrap().to_str().unwrap();
    assert!(name.starts_with("lstopo."), "{name}");
}

#[test]
fn lstopo_is_traced_unchanged_through_the_newest_loader() {
    let run = lstopo().loader(Loader::NEWEST);
    assert_traced_faithfully(run, "LevelZeroNumSlices=5", &["zeDeviceGetProperties"]);
}
