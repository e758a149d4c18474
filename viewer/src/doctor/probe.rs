//! The hidden verb `zetrace probe`: the child of `doctor` that opens the loader and calls Level Zero.
//!
//! It prints each [`Sign`] as a line of JSON before it goes on, so its parent knows where it died or hung.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::ptr::null_mut;

use anyhow::{Result, anyhow, ensure};
use ddi_tables::{SCHEMA, Type};
use level_zero_sys::{self as ze, pfn};
use libloading::os::unix::{Library, RTLD_LAZY};
use nix::libc::RTLD_NOLOAD;
use nix::sys::signal::Signal;
use nix::sys::{prctl, resource};
use serde::{Deserialize, Serialize};

pub const DRIVER_LIST: &str = "ZE_ENABLE_ALT_DRIVERS";
/// The last thing that a probe does.
pub const EXIT: &str = "exit";
/// What the loader opens when it has no list.
const USUAL_DRIVERS: &str = "libze_intel_gpu.so.1,libze_intel_gpu_legacy1.so.1,libze_intel_npu.so.1";
/// The loader, its layers and the drivers all define this.
const TABLE_GETTER: &str = "zeGetGlobalProcAddrTable";

#[derive(clap::Args)]
pub struct Args {
    loader: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub enum Sign {
    /// What comes next.
    Doing(String),
    /// Why the loader cannot be opened.
    NoLoader(String),
    /// The loader's file.
    Loader(String),
    /// A driver's file.
    DriverFile(String),
    /// Why a driver's file cannot be opened.
    Unloadable(String),
    /// The description of a driver that started.
    Driver(String),
    /// The name of a device of the latest driver.
    Device(String),
    /// Why the probe could not go on.
    Failed(String),
}

impl Sign {
    /// A driver may have left a line of its own unfinished.
    fn give(&self) {
        println!("\n{}", serde_json::json!(self));
    }
}

macro_rules! call {
    ($loader:expr, $name:ident($($argument:expr),*)) => {{
        let name = stringify!($name);
        Sign::Doing(name.into()).give();
        // SAFETY: the type is the specification's, and each caller passes live handles and valid pointers.
        let result = $loader.with(name, |function: pfn::$name| unsafe { function($($argument),*) });
        result.and_then(|result| check(name, result))
    }};
}

struct Loader(&'static Library);

impl Loader {
    fn with<F: Copy>(&self, name: &str, call: impl FnOnce(F) -> u32) -> Result<u32> {
        // SAFETY: `call!` gives the type that goes with the name.
        let function = unsafe { self.0.get::<F>(name) }.map_err(|_| anyhow!("the library has no {name}"))?;
        Ok(call(*function))
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    // When `doctor` gives up on a launcher, this process ends with it.
    prctl::set_pdeathsig(Signal::SIGKILL)?;
    resource::setrlimit(resource::Resource::RLIMIT_CORE, 0, 0)?;
    Sign::Doing("the loader's start-up".into()).give();
    match open(args.loader.as_os_str()) {
        Ok(library) => {
            let files = level_zero_files();
            files.iter().for_each(|file| Sign::Loader(file.display().to_string()).give());
            if let Err(error) = survey(&Loader(library), &files) {
                Sign::Failed(error.to_string()).give();
            }
        }
        Err(reason) => Sign::NoLoader(reason).give(),
    }
    Sign::Doing(EXIT.into()).give();
    Ok(ExitCode::SUCCESS)
}

/// Opens a library until exit, as if it were linked, or gives the dynamic linker's reason.
pub fn open(name: &OsStr) -> Result<&'static Library, String> {
    // SAFETY: a loader's or a driver's initialisers have no preconditions.
    let library = unsafe { Library::new(name) }.map_err(|error| anyhow!(error).root_cause().to_string())?;
    Ok(Box::leak(Box::new(library)))
}

fn survey(loader: &Loader, loader_files: &BTreeSet<PathBuf>) -> Result<()> {
    let drivers = call!(loader, zeInit(0))
        .and_then(|()| list(|count, drivers| call!(loader, zeDriverGet(count, drivers))));
    let found = drivers.as_ref().is_ok_and(|drivers| !drivers.is_empty());
    // The loader says nothing of a driver that it cannot open, and may close one that does not start.
    if !found || std::env::var_os(DRIVER_LIST).is_some() {
        open_drivers();
    }
    for file in level_zero_files().difference(loader_files) {
        Sign::DriverFile(file.display().to_string()).give();
    }
    ensure!(!drivers.as_ref().is_ok_and(Vec::is_empty), "zeDriverGet lists no driver");
    drivers?.into_iter().try_for_each(|driver| describe(loader, driver))
}

fn open_drivers() {
    let named = std::env::var_os(DRIVER_LIST);
    let list = named.as_deref().unwrap_or(USUAL_DRIVERS.as_ref()).as_bytes();
    for name in list.split(|&byte| byte == b',').filter(|name| !name.is_empty()).map(OsStr::from_bytes) {
        Sign::Doing(format!("the start-up of {name:?}")).give();
        let is_absent = |reason: &str| reason.starts_with(&format!("{}: cannot open shared", name.display()));
        match open(name) {
            Err(reason) if named.is_some() || !is_absent(&reason) => {
                Sign::Unloadable(format!("the driver {name:?} cannot be opened: {reason}")).give()
            }
            _ => {}
        }
    }
}

fn describe(loader: &Loader, driver: ze::ze_driver_handle_t) -> Result<()> {
    let stype = ze::ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES;
    let (mut properties, mut api) = (ze::ze_driver_properties_t { stype, ..Default::default() }, 0);
    call!(loader, zeDriverGetProperties(driver, &mut properties))?;
    call!(loader, zeDriverGetApiVersion(driver, &mut api))?;
    let (major, minor) = (api >> u16::BITS, api as u16);
    Sign::Driver(format!("version {:#x}, API {major}.{minor}", properties.driverVersion)).give();
    for device in list(|count, devices| call!(loader, zeDeviceGet(driver, count, devices)))? {
        let stype = ze::ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES;
        let mut properties = ze::ze_device_properties_t { stype, ..Default::default() };
        call!(loader, zeDeviceGetProperties(device, &mut properties))?;
        let name: Vec<u8> = properties.name.iter().map(|&c| c as u8).take_while(|&c| c != 0).collect();
        Sign::Device(String::from_utf8_lossy(&name).into()).give();
    }
    Ok(())
}

/// Asks for a count, and then for so many handles.
fn list<T>(get: impl Fn(&mut u32, *mut *mut T) -> Result<()>) -> Result<Vec<*mut T>> {
    let mut count = 0;
    get(&mut count, null_mut())?;
    let mut handles = vec![null_mut(); count as usize];
    if count > 0 {
        get(&mut count, handles.as_mut_ptr())?;
    }
    handles.truncate(count as usize);
    Ok(handles)
}

fn check(function: &str, result: u32) -> Result<()> {
    let name = || match SCHEMA.functions[SCHEMA.function_named(function)?.index()].returns {
        Type::Enum(results, _) => SCHEMA.enums[results.index()].name_of(result).map(String::from),
        _ => None,
    };
    let is_success = result == ze::ZE_RESULT_SUCCESS;
    ensure!(is_success, "{function} returned {}", name().unwrap_or(format!("{result:#x}")));
    Ok(())
}

/// The loaders and drivers that are mapped. Level Zero has no call that names them.
fn level_zero_files() -> BTreeSet<PathBuf> {
    let maps = std::fs::read("/proc/self/maps").unwrap_or_default();
    let path_in = |line: &[u8]| {
        Some(PathBuf::from(OsStr::from_bytes(&line[line.iter().position(|&byte| byte == b'/')?..])))
    };
    let mut files: BTreeSet<_> = maps.split(|&byte| byte == b'\n').filter_map(path_in).collect();
    let name_has = |file: &Path, part| file.file_name().is_some_and(|it| it.to_string_lossy().contains(part));
    files.retain(|file| {
        // SAFETY: with `RTLD_NOLOAD` no code runs, and the symbol is not used.
        let has_getter = || unsafe {
            Library::open(Some(file), RTLD_LAZY | RTLD_NOLOAD)
                .is_ok_and(|it| it.get::<*const ()>(TABLE_GETTER).is_ok())
        };
        // Other mappings may be of devices, which are not to be opened.
        name_has(file, ".so") && !name_has(file, "_layer.so") && has_getter()
    });
    files
}
