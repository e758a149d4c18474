//! The driver and the demo under each loader.

use std::collections::BTreeSet;
use std::fs;

use ddi_tables::{SCHEMA, TABLES};
use zetrace_tests::{Loader, Run, product};

use crate::scenario::{lines, logged, scenario_on};

#[test]
fn the_demo_computes_and_frees_everything_under_each_loader_and_each_way_of_dispatch() {
    let demo = product::build("zetrace-demo", "zetrace-demo");
    let folder = tempfile::tempdir().unwrap();
    let (driver, copy) = (product::software_driver(), folder.path().join("libsecond.so"));
    fs::copy(driver, &copy).unwrap();
    for loader in Loader::ON_HOST {
        let alone = logged(Run::on_software_driver(&demo, loader));
        let two =
            alone.clone().env("ZE_ENABLE_ALT_DRIVERS", format!("{},{}", driver.display(), copy.display()));
        for run in [alone.clone(), alone.env("ZE_ENABLE_LOADER_INTERCEPT", "1"), two] {
            let outcome = run.succeed();
            assert!(outcome.stdout.ends_with("results are correct\n") && outcome.stdout.lines().count() == 1);
            // A context with anything left in it would be a misuse.
            assert_eq!(lines(&outcome, "function", "zeContextDestroy")[0]["result"], 0);
            assert!(lines(&outcome, "type", "misuse").is_empty());
            let place = |line: &serde_json::Value| {
                ["device", "tile", "engine", "index"].map(|key| line[key].to_string())
            };
            let engines: BTreeSet<_> = lines(&outcome, "type", "command").iter().map(place).collect();
            assert_eq!(engines.len(), 5, "{engines:?}");
        }
    }
}

#[test]
fn the_demo_names_the_package_when_the_loader_does_not_open() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("libze_loader.so.1"), "").unwrap();
    let demo = product::build("zetrace-demo", "zetrace-demo");
    let outcome = Run::new(demo).env("LD_LIBRARY_PATH", folder.path()).finish();
    assert_eq!(outcome.status.code(), Some(1));
    assert!(outcome.stderr.contains("libze1"), "{}", outcome.stderr);
}

#[test]
fn the_basics_work_under_each_loader_with_wrapped_handles_too() {
    for loader in Loader::ON_HOST {
        for name in ["gate", "copies", "timestamps", "ipc"] {
            for intercept in ["0", "1"] {
                scenario_on(name, loader).env("ZE_ENABLE_LOADER_INTERCEPT", intercept).succeed();
            }
        }
    }
}

#[test]
fn a_slot_whose_function_the_loader_lacks_is_never_written() {
    let getter = "zeGetCommandListProcAddrTable";
    let table = TABLES.iter().find(|table| table.getter.to_str() == Ok(getter)).unwrap();
    let last_written = |loader| {
        let outcome = scenario_on("slots", loader).env("GETTER", getter).succeed();
        let slot: usize = outcome.stdout.split_whitespace().last().unwrap().parse().unwrap();
        SCHEMA.functions[table.slots[slot].function.index()].name
    };
    assert_eq!(last_written(Loader::V1_8), "zeCommandListAppendImageCopyFromMemoryExt");
    assert_eq!(last_written(Loader::V1_21), "zeCommandListIsImmediate");
}
