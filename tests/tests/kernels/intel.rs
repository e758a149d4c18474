//! Each field, against the kernels of `known.cl` on Intel's driver.

use std::path::Path;

use serde_json::{Value, json};
use spirv::*;
use zetrace_tests::{Log, perfetto};

use crate::scenario::*;

/// The kind, size, type and name of each parameter.
fn declared(kernel: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or(value.to_string(), String::from);
    let line = |param: &Value| ["kind", "size", "type", "name"].map(|key| text(&param[key])).join(" ");
    kernel["params"].as_array().unwrap().iter().map(line).collect()
}

#[track_caller]
fn assert_described(module: &Path, flags: &str, has_debug_info: bool) {
    let run = |scenario| on_intel(scenario, module).env("FLAGS", flags);
    let outcome = run("known").traced().succeed();
    let kernels = listed(&outcome, "kernels");
    let [saxpy, scalars, tiled, sample, spills, indexes, greets] = &kernels[..] else {
        panic!("{kernels:#?}")
    };

    let answers = Log::parse(&run("ask").succeed().stdout).lines;
    assert_eq!(answers.len(), kernels.len());
    for (kernel, answer) in kernels.iter().zip(answers) {
        assert_has(
            kernel,
            json!({"mangled": answer["name"], "esimd": false, "profile": null, "problems": null}),
        );
        assert_has(kernel, answer);
        assert_eq!(kernel["printf"], kernel == greets);
    }
    assert_eq!(declared(saxpy), ["value 4 float a", "pointer 8 float* x", "pointer 8 float* y"]);
    assert_eq!(
        declared(scalars)[7..],
        ["value 16 float4 v", "value 16 settings_t settings", "value 4 int unused"]
    );
    assert_eq!(declared(tiled), ["pointer 8 int* out", "local 0 int* scratch", "pointer 8 int* table"]);
    assert_eq!(declared(sample)[..2], ["image 8 image2d_t picture", "sampler 8 sampler_t sampler"]);
    let mut places: Vec<_> = (0..3).map(|index| saxpy["params"][index]["offset"].as_u64().unwrap()).collect();
    places.sort();
    assert!(places.windows(2).all(|pair| pair[1] - pair[0] >= 4), "{places:?}");
    assert_has(
        saxpy,
        json!({"argument_bytes": 20, "required_group_size": null, "spill_bytes": 0, "launches": 2}),
    );
    assert_has(
        tiled,
        json!({"required_group_size": [8, 4, 2], "required_subgroup_size": 16, "local_bytes": 256}),
    );
    assert!(tiled["attributes"].as_str().unwrap().contains("reqd_work_group_size(8,4,2)"), "{tiled}");
    assert!(indexes["private_bytes"].as_u64() >= Some(4096) && spills["spill_bytes"].as_u64() > Some(0));
    assert_eq!(saxpy["warnings"], json!(["group size 50x1x1 does not fill its sub-groups of 32: 14 idle"]));
    assert!(spills["warnings"][0].as_str().unwrap().starts_with("spills"), "{spills}");

    let file = source("known.cl").display().to_string();
    for (kernel, line, entry_line) in [(saxpy, 9, 10), (tiled, 19, 21), (greets, 51, 52)] {
        if has_debug_info {
            let place =
                json!({"file": file, "function": kernel["name"], "line": line, "entry_line": entry_line});
            assert_has(&kernel["source"], place);
            assert!(kernel["source"]["entry_column"].as_u64() >= Some(5), "{kernel}");
        } else {
            assert_has(kernel, json!({"source": null}));
        }
    }

    let is_spirv = module.extension().unwrap() == "spv";
    let format = if is_spirv { "ZE_MODULE_FORMAT_IL_SPIRV" } else { "ZE_MODULE_FORMAT_NATIVE" };
    let size = module.metadata().unwrap().len();
    assert_has(
        &saxpy["module"],
        json!({"name": "module1", "format": format, "size": size, "build_flags": flags}),
    );
    assert!(saxpy["module"]["build_ns"].as_u64() > Some(0));
    assert_eq!(shown_by(&outcome, "zeModuleCreate", "module"), [saxpy["module"].clone()]);
    assert_has(saxpy, shown_by(&outcome, "zeKernelCreate", "kernel").remove(0));

    let (vector, settings) = ("0x0000803f000000000000000000000040", "0x070000000000803f0900000000000000");
    let expected = [
        json!({
            "name": "saxpy", "dimensions": 1, "group_count": [4, 1, 1], "group_size": [50, 1, 1],
            "global_size": [200, 1, 1], "global_offset": [0, 0, 0], "params": "float a, float* x, float* y",
            "arguments": [2.5, "alloc1", "alloc1+0x40"], "registers": saxpy["registers"], "subgroup_size": 32,
            "idle_lanes": 14, "source": has_debug_info.then(|| format!("{file}:9")),
        }),
        json!({
            "dimensions": 2,
            "arguments": ["alloc1", -3, 65535, -70000, 4_000_000_000_u32, -5_000_000_000_i64, 0.125, vector, settings, 11],
        }),
        json!({
            "dimensions": 3, "global_size": [16, 12, 8], "arguments": ["alloc1", {"local_bytes": 512}, "NULL"],
            "local_bytes": 768, "idle_lanes": null,
        }),
        json!({"arguments": ["image1", "sampler1", "alloc1"]}),
        json!({"arguments": ["alloc1", 3], "spill_bytes": spills["spill_bytes"]}),
    ];
    let launches = launches(&outcome);
    let passed = shown_by(&outcome, "zeCommandListAppendLaunchKernelWithArguments", "pArguments");
    assert_eq!((launches.len(), passed.len()), (2 * expected.len(), expected.len()));
    for ((both_ways, passed), expected) in launches.chunks(2).zip(passed).zip(expected) {
        assert_eq!(passed, expected["arguments"]);
        both_ways.iter().for_each(|launch| assert_has(launch, expected.clone()));
    }
    perfetto::assert_imports_whole(&outcome.trace());
}

#[test]
fn spirv_is_described() {
    assert_described(&KNOWN.spirv(), "", false);
}

#[test]
fn spirv_that_is_built_for_debugging_is_described_with_its_source() {
    assert_described(&KNOWN_WITH_DEBUG.spirv(), "-g", true);
}

#[test]
fn spirv_gives_its_source_even_if_the_build_drops_it() {
    assert_described(&KNOWN_WITH_DEBUG.spirv(), "", true);
}

#[test]
fn a_native_binary_is_described() {
    assert_described(&KNOWN.native(), "", false);
}

#[test]
fn a_native_binary_with_dwarf_is_described_with_its_source() {
    assert_described(&KNOWN_WITH_DEBUG.native(), "", true);
}

/// `void vector(global int *out, int value) { *out = value; }`, marked for the vector compiler as ESIMD kernels are.
fn explicit_simd_spirv() -> Vec<u8> {
    let string = |text: &str| -> Vec<u32> {
        let mut bytes = text.as_bytes().to_vec();
        bytes.resize((text.len() + 1).next_multiple_of(4), 0);
        bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
    };
    let mut words = vec![MAGIC_NUMBER, 0x0001_0000, 0, 20, 0];
    let mut add = |op: Op, operands: &[u32]| {
        words.push((1 + operands.len() as u32) << 16 | op as u32);
        words.extend(operands);
    };
    for capability in [Capability::Addresses, Capability::Kernel, Capability::VectorComputeINTEL] {
        add(Op::Capability, &[capability as u32]);
    }
    let [void, int, pointer, signature, function, out, value, label] = [1, 2, 3, 4, 5, 6, 7, 8];
    add(Op::Extension, &string("SPV_INTEL_vector_compute"));
    add(Op::MemoryModel, &[AddressingModel::Physical64 as u32, MemoryModel::OpenCL as u32]);
    add(Op::EntryPoint, &[vec![ExecutionModel::Kernel as u32, function], string("vector")].concat());
    add(Op::Decorate, &[function, Decoration::VectorComputeFunctionINTEL as u32]);
    add(Op::TypeVoid, &[void]);
    add(Op::TypeInt, &[int, 32, 0]);
    add(Op::TypePointer, &[pointer, StorageClass::CrossWorkgroup as u32, int]);
    add(Op::TypeFunction, &[signature, void, pointer, int]);
    add(Op::Function, &[void, function, 0, signature]);
    add(Op::FunctionParameter, &[pointer, out]);
    add(Op::FunctionParameter, &[int, value]);
    add(Op::Label, &[label]);
    add(Op::Store, &[out, value]);
    add(Op::Return, &[]);
    add(Op::FunctionEnd, &[]);
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

#[test]
fn a_kernel_of_the_vector_compiler_is_esimd() {
    let module = tempfile::NamedTempFile::with_suffix(".spv").unwrap();
    std::fs::write(&module, explicit_simd_spirv()).unwrap();
    let run = on_intel("one_kernel", &module).env("KERNEL", "vector").env("FLAGS", "-vc-codegen");
    let kernels = listed(&run.traced().succeed(), "kernels");
    assert_has(
        &kernels[0],
        json!({"esimd": true, "max_subgroup_size": 1, "argument_bytes": 12, "problems": null}),
    );
}

#[test]
fn a_thread_with_a_small_stack_can_create_a_kernel() {
    let outcome = on_intel("small_stack", KNOWN_WITH_DEBUG.native()).traced().succeed();
    assert_eq!(listed(&outcome, "kernels")[0]["source"]["line"], 9);
}

/// The rig's kernels compute nothing, so there is no output to see. The wait that makes the driver write it is.
#[test]
fn a_wait_on_the_programs_event_reaches_the_event_of_a_kernel_that_prints() {
    let added_waits = |kernel| {
        let trace =
            on_intel("wait_for_output", KNOWN.native()).env("KERNEL", kernel).traced().succeed().trace();
        assert_eq!(trace.slices_in("kernel").len(), 1);
        trace.json["otherData"]["added_calls"]["zeEventHostSynchronize"].as_u64().unwrap_or(0)
    };
    assert_eq!(added_waits("greets"), added_waits("indexes") + 1);
}
