//! Equal runs are the same, and one planted change is found and located.

use std::path::Path;

use crate::runs::*;

/// Each change that `plant.c` can make at a step, with the whole of what must be reported.
fn expectations(random: &mut fastrand::Rng) -> Vec<(&'static str, u32, String)> {
    let templates = [
        ("scalar", "axpy, launch #: arg0 #.0f -> -1.0f (on list1)"),
        ("buffer", "axpy, launch #: arg1 alloc1 -> alloc3 (on list1)"),
        ("offset", "axpy, launch #: arg2 alloc2 -> alloc2+0x40 (on list1)"),
        ("shape", "axpy, launch #: group_size 64 -> 32 (on list1)"),
        ("inner", "mix, launch #: arg0+0 alloc1 -> alloc2 (on list1)"),
        ("member", "mix, launch #: arg0+16 0x"),
        ("unpooled", "mix, launch #: arg1 alloc4"),
        ("copy", "host to device, copy 1: added destination=alloc3 source=host bytes=16 (on list2)"),
        ("launch", "axpy, launch #: removed "),
        ("wait", "device to host, copy #: waits (axpy, launch # on list1) -> none (on list2)"),
        ("host-wait", "zeCommandListAppendMemoryFill, command 1: host_wait true -> false (on list2)"),
        ("flag", r#"module1 (zeModuleCreate): build_flags "-O2" -> "-O3""#),
        ("error", "zeKernelSetGroupSize: added result=ZE_RESULT_ERROR_"),
        ("allocation", "new:alloc1 (zeMemAllocDevice): added size=4096"),
    ];
    let at_a_step = |(change, template): (_, &str)| {
        let step = random.u32(1..=200);
        (change, step, template.replace('#', &step.to_string()))
    };
    templates.map(at_a_step).into()
}

fn assert_each_is_located(seed: u64, baseline: &Path, noise: &[&str]) {
    for (change, step, expected) in expectations(&mut fastrand::Rng::with_seed(seed)) {
        let run = planted(change, step);
        let new = if noise.is_empty() { run } else { run.env("NOISY", "1") }.succeed();
        let report = report(DIFFERENT, baseline, new.folder(), noise);
        // Canonical text numbers the lists in its own order.
        let swapped =
            || expected.replace("list1", "list#").replace("list2", "list1").replace("list#", "list2");
        let expected = if baseline.is_file() { swapped() } else { expected };
        let mut found = summaries(&report);
        // Without its launch, the host waits for the command before.
        found.retain(|summary| {
            change != "launch" || !summary.starts_with(&format!("mix, launch {step}: host_wait"))
        });
        std::assert_matches!(found[..], [only] if only.starts_with(&expected), "{change} {step}: {found:#?}");
    }
}

#[test]
fn addresses_polls_events_and_the_order_of_threads_do_not_count() {
    let baseline = plant(0).succeed();
    for jitter in 1..6 {
        diff(SAME, baseline.folder(), plant(jitter).succeed().folder(), &[]);
    }
    diff(SAME, baseline.folder(), plant(1).env("ZETRACE_DEVICE", "0").succeed().folder(), &[]);
}

#[test]
fn each_planted_change_is_located() {
    assert_each_is_located(1, plant(0).succeed().folder(), &[]);
}

#[test]
fn each_planted_change_is_located_against_canonical_text() {
    assert_each_is_located(2, &canonical(&plant(0).succeed(), &[]), &[]);
}

#[test]
fn noise_is_ignored_and_hides_no_planted_change() {
    let runs = [2, 3, 4, 5].map(|jitter| plant(jitter).env("NOISY", "1").succeed());
    let (baseline, new, noise) = (runs[0].folder(), runs[1].folder(), noise_flags(&runs[2..]));
    diff(DIFFERENT, baseline, new, &[]);
    let report = report(SAME, baseline, new, &noise);
    let ignored = report["processes"][0]["ignored"].as_array().unwrap();
    let ignored: Vec<_> = ignored.iter().map(|ignored| &ignored["what"]).collect();
    assert_eq!(ignored, ["arg0+20 of mix", "the offset in arg1 of mix"]);
    assert_each_is_located(3, baseline, &noise);
}

#[test]
fn a_change_in_every_launch_is_one_entry_with_a_count() {
    let baseline = plant(0).succeed();
    for (change, expected) in [
        ("shape", "axpy, launch 1: group_size 64 -> 32 (on list1, 200 times)"),
        ("scalar", "axpy, launch 1: arg0 1.0f -> -1.0f (on list1, 200 times, values vary)"),
    ] {
        let report = report(DIFFERENT, baseline.folder(), planted(change, 0).succeed().folder(), &[]);
        assert_eq!(summaries(&report), [expected]);
    }
}

#[test]
fn a_failed_call_shows_its_result() {
    let fault = "zeCommandListAppendMemoryFill=ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY";
    let failed = plant(1).env("ZE_SOFTWARE_DRIVER_FAULTS", fault).finish();
    let text = diff(DIFFERENT, plant(0).succeed().folder(), failed.folder(), &[]).stdout;
    assert!(
        text.contains("command 1: result ZE_RESULT_SUCCESS -> ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY"),
        "{text}"
    );
}

#[test]
fn with_calls_every_call_counts_and_an_inserted_allocation_renames_nothing() {
    let baseline = plant(1).succeed();
    // What a poll answers depends on timing.
    let flags = ["--calls", "--ignore", "function=zeEventQueryStatus,field=result"];
    diff(SAME, baseline.folder(), plant(1).succeed().folder(), &flags);
    diff(SAME, canonical(&baseline, &["--calls"]), plant(1).succeed().folder(), &flags);
    let polled = diff(DIFFERENT, baseline.folder(), plant(2).succeed().folder(), &flags).stdout;
    assert!(polled.contains("zeEventCreate, call 4: added"), "{polled}");
    for (change, expected) in [
        ("allocation", "zeMemAllocDevice, call 1: added"),
        ("shape", "zeKernelSetGroupSize, call 9: groupSizeX 64 -> 32"),
    ] {
        let report = report(DIFFERENT, baseline.folder(), planted(change, 7).succeed().folder(), &flags);
        std::assert_matches!(summaries(&report)[..], [only] if only.starts_with(expected), "{report:#}");
    }
}
