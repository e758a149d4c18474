//! The ways that a program gets to a loader, and the loader to its layer.

use std::process::Command;

use zetrace_tests::{Compiled, Device, Loader, Run, cache, process, product};

use crate::{CLIENT_CALLS, assert_traced_unchanged, client, client_calls, compile, linked};

const KEEP_LIBRARY: &str = "-Wl,--no-as-needed";

fn opener_and_client() -> (Compiled, Compiled) {
    (compile(&["opener.c"]).program(), compile(&["direct.c"]).link(Loader::V1_8).library())
}

#[test]
fn a_linked_loader_is_traced() {
    let program = client();
    for loader in Loader::ON_HOST {
        assert_traced_unchanged(&Run::on_software_driver(&program, loader));
    }
    assert_traced_unchanged(&Run::on_rig(&program, Device::Bmg));
}

#[test]
fn a_loader_opened_in_any_scope_is_traced() {
    let (opener, library) = opener_and_client();
    for loader in Loader::ON_HOST {
        for scope in ["local", "global", "deepbind"] {
            assert_traced_unchanged(
                &Run::on_software_driver(&opener, loader).arg(&library).args([scope, "1"]),
            );
        }
    }
}

#[test]
fn a_loader_that_is_closed_and_opened_again_stays_traced() {
    let (opener, library) = opener_and_client();
    for loader in Loader::ON_HOST {
        for layers in ["trace", "trace,validation"] {
            let run = Run::on_software_driver(&opener, loader).arg(&library).args(["local", "3"]);
            let outcome = run.activated().env("ZE_ENABLE_LAYERS", layers).succeed();
            assert_eq!(client_calls(&outcome), CLIENT_CALLS.repeat(3), "{loader:?} {layers}");
        }
    }
}

#[test]
fn a_library_constructor_is_traced() {
    let library = linked("in_constructor.c").library();
    let program =
        compile(&["idle.c"]).arg(KEEP_LIBRARY).arg(&library).link(Loader::V1_8).arg("-DIGNORE_ERRNO");
    let program = program.program();
    for loader in Loader::ON_HOST {
        assert_traced_unchanged(&Run::on_software_driver(&program, loader));
    }
}

#[test]
fn a_static_loader_is_traced_even_from_a_constructor() {
    let library = compile(&["in_constructor.c", "static_loader.c"]).library();
    let early = compile(&["idle.c"]).arg(KEEP_LIBRARY).arg(&library).arg("-DIGNORE_ERRNO").program();
    for program in [compile(&["in_main.c", "static_loader.c"]).program(), early] {
        for loader in Loader::ON_HOST {
            let outcome = Run::on_software_driver(&program, loader).traced().succeed();
            assert_eq!(client_calls(&outcome), ["zeDeviceGet"], "{loader:?}");
        }
    }
}

#[test]
fn the_static_loader_of_sycl_is_traced() {
    let listing = "import dpctl; print(len(dpctl.get_devices(backend='level_zero')))";
    let outcome = Run::on_rig(cache::client_python(), Device::Bmg).args(["-c", listing]).traced().succeed();
    assert_eq!(outcome.stdout, "1\n");
    assert!(!outcome.log().calls_to("zeDeviceGetProperties").is_empty());
}

#[test]
fn zel_library_path_does_not_hide_the_layer() {
    let (program, empty) = (client(), tempfile::tempdir().unwrap());
    for folder in [Loader::NEWEST.folder(), empty.path().into()] {
        assert_traced_unchanged(
            &Run::on_software_driver(&program, Loader::NEWEST).env("ZEL_LIBRARY_PATH", folder),
        );
    }
}

#[test]
fn the_loader_still_searches_its_own_rpath() {
    let folder = Loader::NEWEST.folder();
    let program =
        linked("in_main.c").arg(format!("-Wl,--enable-new-dtags,-rpath,{}", folder.display())).program();
    let run = Run::new(&program).env("ZE_ENABLE_ALT_DRIVERS", product::software_driver());
    let outcome = assert_traced_unchanged(&run.env("ZE_ENABLE_VALIDATION_LAYER", "1"));
    assert!(
        outcome.stdout.contains("component tracing layer") && outcome.stdout.contains("validation layer")
    );
}

#[test]
fn two_drivers_are_both_traced() {
    let (program, folder) = (client(), tempfile::tempdir().unwrap());
    let second = folder.path().join("libsecond.so");
    std::fs::copy(product::software_driver(), &second).unwrap();
    let drivers = format!("{},{}", product::software_driver().display(), second.display());
    for loader in Loader::ON_HOST {
        let run = Run::new(&program).loader(loader).env("ZE_ENABLE_ALT_DRIVERS", &drivers);
        let outcome = run.clone().traced().succeed();
        assert_eq!(outcome.stdout, run.succeed().stdout);
        let log = outcome.log();
        let [first, second] = log.calls_to("zeDeviceGet")[..] else { panic!("{:?}", log.functions()) };
        assert_ne!(first["args"]["hDriver"], second["args"]["hDriver"], "{loader:?}");
    }
}

#[test]
fn an_address_sanitizer_build_is_traced() {
    let program = linked("in_main.c").arg("-fsanitize=address").program();
    // The loader leaks by itself.
    let run = Run::on_software_driver(&program, Loader::NEWEST).env("ASAN_OPTIONS", "detect_leaks=0");
    assert_traced_unchanged(&run);
    assert_eq!(client_calls(&run.through_zetrace_run(&[]).succeed()), CLIENT_CALLS);
    let replaced = crate::script("ASAN_OPTIONS=detect_leaks=0 \"$0\"", &program);
    assert_traced_unchanged(&replaced);
}

#[test]
fn a_thread_sanitizer_build_is_traced_with_no_false_report() {
    let program = linked("in_main.c").arg("-fsanitize=thread").program();
    // Older ThreadSanitizers cannot start under the address randomisation of newer kernels.
    let run = Run::on_software_driver("setarch", Loader::NEWEST).arg("-R").arg(&program);
    assert_eq!(assert_traced_unchanged(&run).stderr.lines().count(), 1);
}

#[test]
fn a_gprof_build_is_traced() {
    let program = linked("in_main.c").arg("-pg").arg("-rdynamic").program();
    assert_traced_unchanged(&Run::on_software_driver(&program, Loader::NEWEST));
}

#[test]
fn a_program_may_set_the_list_itself_or_drop_it() {
    let program = client();
    let run = Run::on_software_driver(&program, Loader::NEWEST);
    assert_eq!(client_calls(&run.clone().arg("ZE_ENABLE_LAYERS=trace").activated().succeed()), CLIENT_CALLS);
    assert_traced_unchanged(&run.arg("ZE_ENABLE_LAYERS"));
}

#[test]
fn activation_alone_changes_nothing() {
    let program = client();
    for loader in Loader::ON_HOST {
        let run = Run::on_software_driver(&program, loader);
        let activated = run.clone().activated().succeed();
        assert_eq!((&activated.stdout, activated.stderr.as_str()), (&run.succeed().stdout, ""));
        assert!(activated.files().is_empty());
    }
    let maps = Run::new("cat").arg("/proc/self/maps").activated().succeed();
    assert!(maps.stdout.contains("libzetrace_preload") && !maps.stdout.contains("libze_trace_layer"));
}

#[test]
fn a_process_without_level_zero_sees_and_leaves_nothing() {
    let program = compile(&["idle.c"]).program();
    let outcome = Run::new(&program).traced().succeed();
    assert_eq!((outcome.stderr.as_str(), outcome.files().len()), ("", 0));

    let environment = Run::new("env").env("ZE_ENABLE_LAYERS", "trace,validation").activated().succeed();
    assert!(!environment.stdout.contains("ZE_ENABLE_VALIDATION_LAYER"), "{}", environment.stdout);
}

#[test]
fn the_preload_needs_only_libc_and_exports_no_api_name() {
    let preload = Run::new("printenv").arg("LD_PRELOAD").activated().succeed().stdout.trim().to_owned();
    let exports = process::stdout(Command::new("nm").args(["-D", "--defined-only", "-j", &preload]));
    let mut exports: Vec<_> = exports.lines().collect();
    exports.sort_unstable();
    assert_eq!(
        exports,
        [
            "__asan_default_options",
            "__gmon_start__",
            "__tsan_default_suppressions",
            "zeLoaderInit",
            "zetrace_mark"
        ]
    );
    let dynamic = process::stdout(Command::new("readelf").args(["-d", &preload]));
    let mut needed = dynamic.lines().filter(|line| line.contains("NEEDED"));
    assert!(needed.all(|line| line.contains("libc.so") || line.contains("libdl.so")), "{dynamic}");
}

#[test]
fn an_unknown_layer_gets_one_warning_from_the_process_that_uses_level_zero() {
    let program = client();
    let outcome =
        crate::script("cat /dev/null; \"$0\"", &program).activated().env("ZE_ENABLE_LAYERS", "Trace; tarce");
    let outcome = outcome.succeed();
    assert_eq!(outcome.stderr.matches("unknown layer").count(), 1, "{}", outcome.stderr);
    assert_eq!(client_calls(&outcome), CLIENT_CALLS);
}

#[test]
fn of_two_activated_versions_the_first_one_traces() {
    let (opener, library) = opener_and_client();
    let older = tempfile::tempdir().unwrap();
    let activated = Run::new("printenv").arg("LD_PRELOAD").env("XDG_CACHE_HOME", older.path()).activated();
    let run = Run::on_software_driver(&opener, Loader::NEWEST).arg(&library).args(["local", "1"]);
    let run = run.env("LD_PRELOAD", activated.succeed().stdout.trim());
    assert!(run.clone().activated().succeed().files().is_empty());
    assert_eq!(assert_traced_unchanged(&run).stderr.lines().count(), 1);

    let maps = Run::new("cat").arg("/proc/self/maps").env("LD_PRELOAD", activated.succeed().stdout.trim());
    let maps = maps.traced().succeed();
    let layers: Vec<_> = maps.stdout.lines().filter(|line| line.contains("libze_trace_layer")).collect();
    assert!(!layers.is_empty() && !layers.concat().contains(older.path().to_str().unwrap()), "{layers:?}");
}
