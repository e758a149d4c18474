//! Builds: their constants and logs, their code, and modules that are damaged or huge.

use std::fs;
use std::path::Path;

use object::{Object, ObjectSection};
use serde_json::json;
use zetrace_tests::process;

use crate::scenario::*;

const FAILED_LOG: &str = "line 1: error: unknown type \"flaot\"";
const OVER_THE_LIMIT: u64 = (256 << 20) + 1;

/// Changes the bytes of some sections of an ELF file.
fn damaged(elf: &[u8], sections: &[&str], damage: impl Fn(&mut [u8])) -> Vec<u8> {
    let mut copy = elf.to_vec();
    for name in sections {
        let (start, len) =
            object::File::parse(elf).unwrap().section_by_name(name).unwrap().file_range().unwrap();
        damage(&mut copy[start as usize..][..len as usize]);
    }
    copy
}

#[test]
fn a_damaged_or_huge_module_costs_only_its_own_details() {
    let elf = fs::read(KNOWN_WITH_DEBUG.native()).unwrap();
    let unbalance = |text: &mut [u8]| {
        let declarations = text.windows(17).position(|found| found == b"kernels_misc_info").unwrap();
        text[declarations..].iter_mut().filter(|byte| **byte == b'N').for_each(|byte| *byte = b'[');
    };
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("spirv.bin", damaged(&elf, &[".spv"], |bytes| bytes[20..].fill(0))),
        ("debug.bin", damaged(&elf, &[".spv", ".debug_abbrev"], |bytes| bytes[20..].fill(0xff))),
        ("info.bin", damaged(&elf, &[".ze_info"], unbalance)),
        ("huge.bin", elf.clone()),
        ("cut.bin", elf[..elf.len() / 2].to_vec()),
        ("good.bin", elf.clone()),
    ];
    let paths = files.map(|(name, bytes)| {
        fs::write(folder.path().join(name), bytes).unwrap();
        folder.path().join(name).display().to_string()
    });
    fs::File::options().write(true).open(&paths[3]).unwrap().set_len(OVER_THE_LIMIT).unwrap();

    let run = on_intel("each_module", "").env("MODULES", paths.join("\n"));
    let (untraced, outcome) = (run.succeed(), run.traced().succeed());
    assert_eq!(outcome.stdout, untraced.stdout);
    let (kernels, modules) = (listed(&outcome, "kernels"), listed(&outcome, "modules"));
    let [spirv, debug, info, huge, good] = &kernels[..] else { panic!("{kernels:#?}") };
    for (kernel, problem, has_source) in [
        (spirv, "the SPIR-V is damaged", true),
        (debug, "the DWARF is damaged", false),
        (info, "the .ze_info is damaged", true),
        (huge, "the native code has 268435457 bytes", false),
    ] {
        assert!(kernel["problems"].to_string().contains(problem), "{kernel:#}");
        assert_eq!(kernel["source"]["line"] == 9, has_source, "{kernel:#}");
        assert_has(kernel, json!({"registers": good["registers"], "argument_bytes": 20}));
    }
    assert_has(good, json!({"problems": null}));
    assert_has(&modules[3], json!({"size": OVER_THE_LIMIT, "hash": null}));
    assert_has(&modules[4], json!({"name": null, "result": "ZE_RESULT_ERROR_MODULE_BUILD_FAILURE"}));
    let launches = launches(&outcome);
    assert_eq!(launches.len(), 2 * kernels.len());
    launches
        .iter()
        .for_each(|launch| assert_has(launch, json!({"arguments": [2.5, "alloc1", "alloc1+0x40"]})));
}

/// Intel's linker leaves some of the symbols in the DWARF's relocations without a name.
#[test]
fn dwarf_alone_gives_the_source_whether_or_not_its_symbols_have_names() {
    let named = damaged(&fs::read(KNOWN_WITH_DEBUG.native()).unwrap(), &[".spv"], |bytes| bytes.fill(0));
    let nameless = damaged(&named, &[".symtab"], |bytes| bytes.fill(0));
    for code in [named, nameless] {
        let mut module = zetrace_modules::Module::default();
        module.read_native(&code).expect_err("its SPIR-V is gone");
        for (name, line) in [("saxpy", 9), ("scalars", 13), ("tiled", 19), ("sample", 27), ("greets", 51)] {
            let source = module.kernel(name.as_bytes()).0.source.expect(name);
            assert_eq!((source.function.as_deref(), source.line), (Some(name), Some(line)));
        }
    }
}

#[test]
fn forgetting_a_kernel_leaves_the_descriptions_of_the_others() {
    let mut module = zetrace_modules::Module::default();
    module.read_native(&fs::read(KNOWN_WITH_DEBUG.native()).unwrap()).unwrap();
    let names = ["saxpy", "scalars", "tiled", "sample", "greets"].map(str::as_bytes);
    for (name, described) in names.iter().zip(names.map(|name| module.kernel(name))) {
        assert!(described.0.bytes.is_some() && module.kernel(name) == described);
        module.forget(name);
        assert_eq!(module.kernel(name).0.bytes, None);
    }
}

#[test]
fn no_damage_to_real_native_code_makes_the_reader_panic() {
    let elf = fs::read(KNOWN_WITH_DEBUG.native()).unwrap();
    let (mut random, mut troubled) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..300 {
        let mut code = elf.clone();
        for _ in 0..200 {
            code[random.usize(4..elf.len())] = random.u8(..);
        }
        let mut module = zetrace_modules::Module::default();
        troubled += usize::from(module.read_native(&code).is_err() | !module.kernel(b"scalars").1.is_empty());
    }
    assert!(troubled > 0);
}

#[test]
fn constants_and_flags_are_shown_for_a_plain_and_for_a_linked_build() {
    let built = Built::new("constants.cl", "");
    let outcome = on_intel("specialise", built.spirv()).traced().env("ZETRACE_PROFILE_FLAGS", "2").succeed();
    let kernels = listed(&outcome, "kernels");
    let [plain, linked] = &kernels[..] else { panic!("{kernels:#?}") };
    for (kernel, flags) in
        [(plain, "-zet-profile-flags 0x2"), (linked, "-ze-opt-disable -zet-profile-flags 0x2")]
    {
        let constants = json!([{"id": 7, "value": 42}, {"id": 9, "value": 0.5}]);
        assert_has(&kernel["module"], json!({"constants": constants, "build_flags": flags}));
        assert_has(
            &kernel["profile"],
            json!({"flags": ["ZET_PROFILE_FLAG_FREE_REGISTER_INFO"], "free_registers": []}),
        );
    }
    assert_eq!(plain["module"]["hash"], linked["module"]["hash"]);
}

#[test]
fn the_hash_is_the_xxh3_of_the_code() {
    let modules = listed(&on_software("profile").succeed(), "modules");
    let hash = twox_hash::XxHash3_128::oneshot(b"profiled free=64+32,256+64 free=512+8");
    assert_has(&modules[0], json!({"hash": format!("{hash:032x}")}));
}

#[test]
fn a_failed_build_has_its_log_whether_or_not_the_program_asked_for_it() {
    let run = on_software("failed_builds").env("ZE_SOFTWARE_DRIVER_FAULTS", "reuse-handles");
    let outcome = run.succeed();
    assert_eq!(outcome.stdout, format!("{FAILED_LOG}\n").repeat(2));
    let modules = listed(&outcome, "modules");
    assert_eq!(modules.len(), 3);
    for module in modules {
        assert_has(
            &module,
            json!({"result": "ZE_RESULT_ERROR_MODULE_BUILD_FAILURE", "build_log": FAILED_LOG}),
        );
    }
    assert_eq!(shown_by(&outcome, "zeModuleCreate", "phBuildLog")[0], "NULL");

    let unchanged = listed(&run.env("ZETRACE_DEVICE", "0").succeed(), "modules");
    assert_eq!([&unchanged[0]["build_log"], &unchanged[1]["build_log"]], [&json!(null), &json!(FAILED_LOG)]);
}

#[test]
fn a_failed_build_on_intels_driver_has_the_compilers_log() {
    let module = zetrace_tests::spirv(source("unsupported.cl"));
    let modules = listed(&on_intel("each_module", "").env("MODULES", &module).traced().succeed(), "modules");
    assert!(modules[0]["build_log"].as_str().is_some_and(|log| log.contains("narrow")), "{}", modules[0]);
}

#[test]
fn a_log_that_would_crash_the_loader_is_left_alone() {
    let outcome = on_software("failed_builds").env("ZE_ENABLE_LOADER_INTERCEPT", "1").succeed();
    let problem = "a loader that wraps handles cannot give the log of a failed build";
    assert_has(&listed(&outcome, "modules")[1], json!({"build_log": null, "problems": [problem]}));
}

#[test]
fn wild_pointers_in_a_failed_build_are_not_followed() {
    let fault = "zeModuleCreate=ZE_RESULT_ERROR_MODULE_BUILD_FAILURE";
    for device in ["0", "1"] {
        let run = on_software("unreadable_code").env("ZE_SOFTWARE_DRIVER_FAULTS", fault);
        let modules = listed(&run.env("ZETRACE_DEVICE", device).succeed(), "modules");
        assert_has(
            &modules[0],
            json!({"hash": null, "build_log": null, "problems": ["its code cannot be read"]}),
        );
    }
}

#[test]
fn code_is_recorded_only_on_request_and_comes_out_as_it_went_in() {
    let run = on_intel("one_kernel", KNOWN.spirv()).env("KERNEL", "saxpy").traced();
    let outcome = run.succeed();
    let refused = process::output(&mut kernels_command(&outcome, &["--extract", "code"]));
    assert!(refused.status.code() == Some(2) && refused.stderr.contains("ZETRACE_MODULES=1"), "{refused:?}");

    let outcome = run.env("ZETRACE_MODULES", "1").succeed();
    let mut extract = kernels_command(&outcome, &["--extract", "code"]);
    assert_eq!(process::stdout(&mut extract), "code/module1.spv\ncode/module1.native.bin\n");
    let file = |name| outcome.folder().join(Path::new("code").join(name));
    assert!(fs::read(file("module1.spv")).unwrap() == fs::read(KNOWN.spirv()).unwrap());
    on_intel("known", file("module1.native.bin")).succeed();

    let again = process::output(&mut extract);
    assert!(again.status.code() == Some(2) && again.stderr.contains("exists"), "{again:?}");
}
