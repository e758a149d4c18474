//! Launch descriptors where only the driver describes the kernel, and their updates.

use serde_json::{Value, json};

use crate::scenario::*;

const WITH_ARGUMENTS: &str = "zeCommandListAppendLaunchKernelWithArguments";

fn mixed_arguments() -> Value {
    json!([1.5, -4, "alloc1+0x8", {"local_bytes": 96}, "0x010000000200000003000000"])
}

#[test]
fn passed_and_set_arguments_read_alike_whether_or_not_the_loader_wraps_handles() {
    for intercept in ["0", "1"] {
        let outcome = on_software("mixed").env("ZE_ENABLE_LOADER_INTERCEPT", intercept).succeed();
        let arguments: Vec<_> = launches(&outcome).iter().map(|launch| launch["arguments"].clone()).collect();
        assert_eq!(arguments, [mixed_arguments(), mixed_arguments(), json!([]), json!([])]);
        assert_eq!(outcome.log().calls_to(WITH_ARGUMENTS)[0]["args"]["pArguments"], mixed_arguments());
        let unknown =
            json!({"registers": null, "esimd": null, "source": null, "code_bytes": null, "problems": null});
        assert_has(&listed(&outcome, "kernels")[0], unknown);
    }
}

#[test]
fn with_no_device_timing_the_call_shows_the_launch() {
    let outcome = on_software("mixed").env("ZETRACE_DEVICE", "0").succeed();
    for function in [WITH_ARGUMENTS, "zeCommandListAppendLaunchKernel"] {
        let launch = &shown_by(&outcome, function, "launches")[0][0];
        assert_has(
            launch,
            json!({"name": "mixed", "global_size": [6, 1, 1], "arguments": mixed_arguments()}),
        );
    }
    assert_has(&listed(&outcome, "kernels")[0], json!({"launches": 2, "device_ns": null}));
}

#[test]
fn with_sizes_unknown_no_passed_value_is_read() {
    let refusing = |function: &str| {
        let fault = format!("{function}=ZE_RESULT_ERROR_UNSUPPORTED_FEATURE");
        on_software("mixed").env("ZE_SOFTWARE_DRIVER_FAULTS", fault).succeed()
    };
    let launches_without_sizes = launches(&refusing("zexKernelGetArgumentSize"));
    assert_eq!(launches_without_sizes[0]["arguments"], json!(vec!["unknown"; 5]));
    assert_eq!(launches_without_sizes[1]["arguments"][2], "alloc1+0x8");

    let without_count = refusing("zeKernelGetProperties");
    assert_has(&launches(&without_count)[0], json!({"name": "mixed", "arguments": null}));
    assert!(shown_by(&without_count, WITH_ARGUMENTS, "pArguments")[0].as_str().unwrap().starts_with("0x"));
}

#[test]
fn the_pointers_of_a_refused_launch_are_not_trusted() {
    let passed = shown_by(&on_software("wild_pointers").succeed(), WITH_ARGUMENTS, "pArguments");
    assert_eq!(passed, [json!([1, 1, 1]), json!(["unknown", 5, "NULL"]), json!("0x10")]);
}

#[test]
fn a_reused_handle_does_not_keep_the_sizes_of_its_last_kernel() {
    let outcome = on_software("churn").env("ZE_SOFTWARE_DRIVER_FAULTS", "reuse-handles").succeed();
    let launches = launches(&outcome);
    assert_eq!(launches.len(), 100);
    for launch in launches {
        assert_eq!(launch["arguments"], if launch["name"] == "wide" { json!([2, 3]) } else { json!([1]) });
    }
    let kernels = listed(&outcome, "kernels");
    assert_eq!(kernels.iter().map(|kernel| &kernel["launches"]).collect::<Vec<_>>(), [50, 50]);
    assert_eq!(
        outcome.trace().json["otherData"]["added_calls"]["zeModuleGetNativeBinary"],
        2,
        "size and code"
    );
}

#[test]
fn an_update_shows_old_and_new_and_changes_the_next_execution() {
    let outcome = on_intel("mutate_saxpy", KNOWN.native()).traced().env("FAKEXE_LOG", "ran").succeed();
    let launches = launches(&outcome);
    assert_has(&launches[0], json!({"global_size": [32, 1, 1], "arguments": [2.5, "alloc1", "alloc1"]}));
    let changed = json!({
        "group_count": [3, 2, 1], "group_size": [64, 1, 1], "global_offset": [5, 0, 0], "dimensions": 2,
        "arguments": [-1.0, "alloc1", "alloc1"],
    });
    assert_has(&launches[1], changed);
    assert!(outcome.read("ran").contains("groups=3,2,1 local=64,1,1"));

    let updates = shown_by(&outcome, "zeCommandListUpdateMutableCommandsExp", "updates").remove(0);
    assert_eq!(updates.as_array().unwrap().len(), 4);
    assert_has(&updates[0], json!({"change": "argument", "index": 0, "old": 2.5, "new": -1.0}));
    assert_has(&updates[1], json!({"change": "global_offset", "old": [0, 0, 0], "new": [5, 0, 0]}));
    assert_has(&updates[2], json!({"change": "group_size", "old": [32, 1, 1], "new": [64, 1, 1]}));
    assert_has(&updates[3], json!({"change": "group_count", "old": [1, 1, 1], "new": [3, 2, 1]}));
}

#[test]
fn a_new_kernel_does_not_inherit_the_old_ones_arguments() {
    let outcome = on_software("change_kernel").succeed();
    let launches = launches(&outcome);
    assert_has(&launches[0], json!({"name": "increment", "arguments": ["alloc1"]}));
    assert_has(&launches[1], json!({"name": "other", "arguments": [-2, "unknown"]}));
    let update = &shown_by(&outcome, "zeCommandListUpdateMutableCommandKernelsExp", "updates")[0][0];
    assert_has(update, json!({"change": "kernel", "old": "increment", "new": "other"}));
}
