//! dpnp's kernels, which SYCL's two adapters launch in different ways.

use serde_json::{Value, json};
use zetrace_tests::{Device, Run};

use crate::scenario::*;

/// The launches, each as its name, its shape and its arguments.
fn launched_by(use_v2: &str, function: &str, adapter: &str) -> Vec<Value> {
    let run = Run::client("tiny_dpnp.py", Device::Bmg);
    let outcome = run.env("SYCL_UR_USE_LEVEL_ZERO_V2", use_v2).traced().succeed();
    assert_eq!(outcome.trace().slices_named("linear_sequence_step_kernel<float>").len(), 2);
    for kernel in listed(&outcome, "kernels") {
        let name = kernel["name"].as_str().unwrap();
        assert!(name.contains("::") && !name.contains("typeinfo"), "{name}");
        assert!(
            kernel["mangled"].as_str().unwrap().starts_with("_ZTS") && kernel["registers"].is_u64(),
            "{kernel}"
        );
        assert_has(&kernel, json!({"problems": null, "esimd": false}));
    }
    let queues = listed(&outcome, "queues");
    let is_adapters = |queue: &Value| queue["created_by"].as_str().unwrap().starts_with(adapter);
    assert!(!queues.is_empty() && queues.iter().all(is_adapters), "{queues:#?}");

    let launches = launches(&outcome);
    // `dpnp.arange(1024, dtype="f4")`: the array, the start and the step.
    let arange = launches[0]["arguments"].as_array().unwrap();
    assert!(arange[0].as_str().unwrap().starts_with("alloc") && arange[1..] == [0.0, 1.0], "{arange:?}");
    assert_has(&launches[0], json!({"global_size": [1024, 1, 1], "dimensions": 1, "function": function}));
    let summary = |launch: &Value| {
        let arguments = launch["arguments"].as_array().unwrap();
        assert!(!arguments.contains(&json!("unknown")), "{launch}");
        // The adapters pool their memory differently.
        let is_pointer = |argument: &Value| argument.as_str().is_some_and(|text| text.starts_with("alloc"));
        let values: Vec<_> =
            arguments.iter().map(|argument| (!is_pointer(argument)).then_some(argument)).collect();
        json!([launch["name"], launch["global_size"], values])
    };
    launches.iter().map(summary).collect()
}

#[test]
fn both_adapters_give_readable_names_and_the_same_arguments() {
    let v1 = launched_by("0", "zeCommandListAppendLaunchKernel", "libur_adapter_level_zero.so");
    let v2 =
        launched_by("1", "zeCommandListAppendLaunchKernelWithArguments", "libur_adapter_level_zero_v2.so");
    assert_eq!(v1, v2);
}
