//! Runs the programs of `scenarios/` on either driver, with that driver's log of what ran.

use std::sync::LazyLock;

use zetrace_tests::{Compile, Compiled, Device, Loader, Run, cache, spirv};

pub const DRIVER_LOG: &str = "driver.jsonl";
pub const RIG_LOG: &str = "rig.log";

static PROGRAM: LazyLock<Compiled> = LazyLock::new(|| {
    let fixture = cache::test_file("tests/software_driver/scenarios");
    let parts = ["commands", "events", "lifetimes", "random", "random_replays", "replays"]
        .map(|name| cache::test_file(format!("tests/device/scenarios/{name}.cpp")));
    let compile = parts.into_iter().fold(Compile::new(fixture.join("main.cpp")), Compile::arg);
    // Lazy binding lets old loaders run the scenarios that need nothing new.
    let flags = ["-std=c++17", "-O0", "-g0", "-Wno-missing-field-initializers", "-Wl,-z,lazy", "-I"];
    flags.into_iter().fold(compile, Compile::arg).arg(fixture).link(Loader::NEWEST).program()
});

pub fn scenario_on(name: &str, loader: Loader) -> Run {
    let run = Run::on_software_driver(&*PROGRAM, loader).arg(name);
    run.env("ZE_SOFTWARE_DRIVER_LOG", DRIVER_LOG).env("ZE_SOFTWARE_DRIVER_LOG_CALLS", "0")
}

pub fn scenario(name: &str) -> Run {
    scenario_on(name, Loader::NEWEST)
}

pub fn with_faults(name: &str, faults: &str) -> Run {
    scenario(name).env("ZE_SOFTWARE_DRIVER_FAULTS", faults)
}

/// Each group count has a duration of its own.
pub fn on_rig(name: &str, device: Device) -> Run {
    static KERNELS: LazyLock<Compiled> =
        LazyLock::new(|| spirv(cache::test_file("tests/device/scenarios/kernels.cl")));
    let run = Run::on_rig(&*PROGRAM, device).arg(name).env("SPIRV", &*KERNELS);
    run.env("FAKEXE_LOG", RIG_LOG).env("FAKEXE_GROUP_NS", "1000")
}
