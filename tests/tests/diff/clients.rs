//! Equal runs of real programs on Intel's driver raise no alarm. `ZETRACE_TEST_PAIRS` sets how many pairs are tried.

use zetrace_tests::{Device, Run, cache};

use crate::runs::*;

fn assert_quiet(run: Run, noise_runs: usize) {
    let pairs = std::env::var("ZETRACE_TEST_PAIRS").map_or(1, |pairs| pairs.parse().unwrap());
    let run = run.traced().env("ZETRACE_EXPORT", "none");
    let runs: Vec<_> = (0..pairs + 1 + noise_runs).map(|_| run.succeed()).collect();
    for window in runs.windows(2 + noise_runs) {
        let flags = noise_flags(&window[2..]);
        diff(SAME, window[0].folder(), window[1].folder(), &flags);
        diff(SAME, canonical(&window[0], &[]), window[1].folder(), &flags);
    }
}

fn dpnp(script: &str) -> Run {
    Run::on_rig(cache::client_python(), Device::Bmg).args(["-c", &format!("import dpnp\n{script}")])
}

#[test]
fn dpnp_raises_no_alarm_on_either_adapter() {
    for use_v2 in ["0", "1"] {
        assert_quiet(Run::client("tiny_dpnp.py", Device::Bmg).env("SYCL_UR_USE_LEVEL_ZERO_V2", use_v2), 0);
    }
}

#[test]
fn dpnp_with_threads_raises_no_alarm_with_two_noise_runs_on_either_adapter() {
    for use_v2 in ["0", "1"] {
        assert_quiet(Run::client("more_dpnp.py", Device::Bmg).env("SYCL_UR_USE_LEVEL_ZERO_V2", use_v2), 2);
    }
}

#[test]
fn a_dpnp_loop_over_temporaries_raises_no_alarm_until_it_copies_or_allocates_more() {
    const LOOP: &str =
        "x = dpnp.ones(1 << 16, dtype='f4')\nfor _ in range(5): y = dpnp.sin(x) + x\nfloat(y.sum())";
    for use_v2 in ["0", "1"] {
        let run = |more: &str| dpnp(&format!("{LOOP}\n{more}")).env("SYCL_UR_USE_LEVEL_ZERO_V2", use_v2);
        assert_quiet(run(""), 0);
        let [baseline, noise, copying, allocating] =
            ["", "", "y.asnumpy()", "dpnp.empty(1 << 22, dtype='f4')"]
                .map(|more| run(more).traced().succeed());
        for (new, size) in [(copying, "bytes=262144"), (allocating, "16777216")] {
            for flags in [vec![], noise_flags(std::slice::from_ref(&noise))] {
                let changed = report(DIFFERENT, baseline.folder(), new.folder(), &flags);
                assert!(summaries(&changed).iter().any(|summary| summary.contains(size)), "{changed}");
            }
        }
    }
}

/// A scalar factor and a reduction to one value take structs with padding, which dpnp leaves as it finds it.
#[test]
fn the_padding_of_struct_arguments_raises_no_alarm() {
    const LOOP: &str = "x = dpnp.arange(4096, dtype='f4')\nfor _ in range(5): x = x * 2\nfloat(x.max())";
    let run = dpnp(LOOP);
    let text = std::fs::read_to_string(canonical(&run.clone().traced().succeed(), &[])).unwrap();
    let strided: Vec<_> = text.lines().filter(|line| line.contains("multiply_strided_kernel")).collect();
    assert_eq!(strided.len(), 5, "{text}");
    assert!(strided.iter().all(|line| line.contains(" arg3+0=0x1 arg3+4=0x0 ")), "{text}");
    assert_quiet(run, 0);
}

#[test]
fn one_more_copy_in_a_dpnp_loop_is_the_only_change() {
    let record = |turn: i32| {
        let script = format!(
            "x = dpnp.arange(4096, dtype='f4')\nfor turn in range(20):\n x = dpnp.sqrt(x * 2 + x)\n if turn == {turn}: x.asnumpy()"
        );
        dpnp(&script).traced().succeed()
    };
    let changed = report(DIFFERENT, record(-1).folder(), record(7).folder(), &[]);
    std::assert_matches!(summaries(&changed)[..], [only] if only.starts_with("device to host"), "{changed}");
}

#[test]
fn a_dpnp_loop_that_keeps_its_arrays_differs_from_the_text_of_one_that_drops_them() {
    let record = |step: &str| {
        let script = format!(
            "kept = []\nfor _ in range(30): x = dpnp.ones(1 << 20, dtype='f4'); x.sycl_queue.wait(); {step}"
        );
        dpnp(&script).traced().succeed()
    };
    let (sound, leaking) = (record("pass"), record("kept.append(x)"));
    let changed = report(DIFFERENT, canonical(&sound, &[]), leaking.folder(), &["--allocations", "pooled"]);
    std::assert_matches!(summaries(&changed)[..], [only] if only.contains("-> 120 MiB"), "{changed}");
}

#[test]
fn pyzes_and_lstopo_raise_no_alarm() {
    assert_quiet(Run::client("pyzes_example.py", Device::Bmg), 0);
    assert_quiet(Run::on_rig(cache::lstopo(), Device::Bmg), 0);
}
