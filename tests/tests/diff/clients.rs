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
    const LOOP: &str = "import dpnp\nx = dpnp.ones(1 << 16, dtype='f4')\nfor _ in range(5): y = dpnp.sin(x) + x\nfloat(y.sum())";
    for use_v2 in ["0", "1"] {
        let run = |more: &str| {
            Run::on_rig(cache::client_python(), Device::Bmg)
                .args(["-c", &format!("{LOOP}\n{more}")])
                .env("SYCL_UR_USE_LEVEL_ZERO_V2", use_v2)
        };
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

#[test]
fn pyzes_and_lstopo_raise_no_alarm() {
    assert_quiet(Run::client("pyzes_example.py", Device::Bmg), 0);
    assert_quiet(Run::on_rig(cache::lstopo(), Device::Bmg), 0);
}
