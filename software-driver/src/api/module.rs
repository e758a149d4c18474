//! Building modules from their text.

use std::sync::Arc;

use level_zero_sys::*;

use crate::abi::pointers::{In, Out};
use crate::call::Locked;
use crate::model::device::Device;
use crate::model::kernel::{BuildLog, Module};
use crate::model::objects::Handle;
use crate::model::{Context, program};
use crate::refusal::Outcome;

const PROFILE_OPTION: &str = "-zet-profile-flags";

/// As with Intel's driver, the first such option counts, and a bad number is 0.
fn profile_flags(options: &str) -> zet_profile_flags_t {
    let value = options.split_whitespace().skip_while(|word| *word != PROFILE_OPTION).nth(1);
    value.and_then(|hex| u32::from_str_radix(hex.trim_start_matches("0x"), 16).ok()).unwrap_or(0)
}

pub fn create(
    driver: &mut Locked,
    context: Handle<Context>,
    device: Handle<Device>,
    desc: In<ze_module_desc_t>,
    out: Out<Handle<Module>>,
    log: Out<Handle<BuildLog>>,
) -> Outcome {
    driver.objects.get(context).and(driver.objects.get(device))?;
    let text = desc.follow(|desc| desc.pInputModule)?.list(desc.get()?.inputSize)?;
    let options = desc.follow(|desc| desc.pBuildFlags)?.text().unwrap_or_default();
    let built = program::parse(&text);
    if !log.is_null() {
        log.set(driver.objects.insert(BuildLog(built.as_ref().err().cloned().unwrap_or_default())))?;
    }
    let kernels = built.or(Err(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE))?.into_iter().map(Arc::new).collect();
    let profile_flags = profile_flags(&String::from_utf8_lossy(&options));
    out.set_with(|| driver.objects.insert_child(context, Module { text, kernels, profile_flags }))
}

pub fn destroy(driver: &mut Locked, module: Handle<Module>) -> Outcome {
    driver.destroy(module).map(drop)
}

pub fn kernel_names(
    driver: &mut Locked,
    module: Handle<Module>,
    count: Out<u32>,
    out: Out<*const c_char>,
) -> Outcome {
    let kernels = &driver.objects.get(module)?.kernels;
    out.describe_each(&count, kernels.len(), |index, name| *name = kernels[index].name.as_ptr())
}

pub fn native_binary(driver: &mut Locked, module: Handle<Module>, size: Out<usize>, out: Out<u8>) -> Outcome {
    out.bytes(&size, &driver.objects.get(module)?.text)
}

pub fn properties(driver: &mut Locked, module: Handle<Module>, out: Out<ze_module_properties_t>) -> Outcome {
    driver.objects.get(module)?;
    out.update(|properties| properties.flags = 0)
}

pub fn log_text(driver: &mut Locked, log: Handle<BuildLog>, size: Out<usize>, out: Out<u8>) -> Outcome {
    out.text(&size, driver.objects.get(log)?.0.as_bytes())
}

pub fn destroy_log(driver: &mut Locked, log: Handle<BuildLog>) -> Outcome {
    driver.destroy(log).map(drop)
}
