//! The loader, opened at run time. Loader 1.8 has each of these functions.

use anyhow::{Context, Result};
use level_zero_sys::pfn;
use libloading::Library;

const LOADER: &str = "libze_loader.so.1";

macro_rules! functions {
    ($($name:ident)*) => {
        #[allow(non_snake_case)]
        pub struct Loader {
            $(pub $name: pfn::$name,)*
        }

        impl Loader {
            pub fn open() -> Result<Self> {
                // SAFETY: the loader's initialisers have no preconditions.
                let library = unsafe { Library::new(LOADER) }.with_context(|| {
                    format!("cannot open {LOADER}; install the Level Zero loader (Debian's package libze1)")
                })?;
                // It stays open until exit, as a linked loader does.
                let library = Box::leak(Box::new(library));
                Ok(Self {$(
                    // SAFETY: the type is the one that the specification gives this name.
                    $name: *unsafe { library.get(stringify!($name)) }
                        .with_context(|| format!("{LOADER} has no {}", stringify!($name)))?,
                )*})
            }
        }
    };
}

functions! {
    zeInit zeDriverGet zeDeviceGet zeDeviceGetSubDevices zeDeviceGetCommandQueueGroupProperties
    zeContextCreate zeContextDestroy zeMemAllocHost zeMemAllocDevice zeMemFree
    zeModuleCreate zeModuleDestroy zeKernelCreate zeKernelDestroy zeKernelSetArgumentValue zeKernelSetGroupSize
    zeCommandQueueCreate zeCommandQueueDestroy zeCommandQueueExecuteCommandLists
    zeFenceCreate zeFenceDestroy zeFenceHostSynchronize zeFenceReset
    zeCommandListCreate zeCommandListCreateImmediate zeCommandListClose zeCommandListDestroy
    zeCommandListAppendMemoryCopy zeCommandListAppendMemoryFill zeCommandListAppendBarrier
    zeCommandListAppendLaunchKernel
    zeEventPoolCreate zeEventPoolDestroy zeEventCreate zeEventDestroy zeEventHostSynchronize
}

/// Calls a function of the loader, and turns a failure into an error that names it.
macro_rules! call {
    ($loader:expr, $name:ident($($argument:expr),* $(,)?)) => {{
        // SAFETY: each caller passes live handles, and pointers that are valid for as long as the call needs.
        let result = unsafe { ($loader.$name)($($argument),*) };
        match result {
            level_zero_sys::ZE_RESULT_SUCCESS => Ok(()),
            _ => Err(anyhow::anyhow!("{} failed with {result:#x}", stringify!($name))),
        }
    }};
}

pub(crate) use call;
