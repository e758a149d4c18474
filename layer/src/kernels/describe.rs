//! Describes a kernel at its creation. The work is done once for each module and name.

use std::sync::Arc;

use level_zero_sys::ze_kernel_desc_t;
use zetrace_modules::{Error, MAX_MODULE_BYTES, MAX_PARAMETERS, complete_parameter};
use zetrace_recording::write::{Stream, discreetly};
use zetrace_recording::{CodeForm, KernelDescription, MAX_ARGUMENT_BYTES, Parameter, ParameterKind};

use super::build::keep_code;
use super::queries::{self, NewKernel, Unfetched};
use super::registry::{self, Described, Module};
use super::{Handle, inputs, parse, profile};
use crate::driver::own;
use crate::passing::Passing;
use crate::thread::Thread;

/// Each creation records the description, so that a reader has it whichever thread's call it meets first.
pub(super) fn kernel_created(thread: &mut Thread, call: &Passing, kernel: Handle) -> Option<Arc<Described>> {
    let desc: ze_kernel_desc_t = call.pointee("desc", &mut thread.readable)?;
    let name = inputs::text(&mut thread.readable, desc.pKernelName as usize)?;
    let module = registry::lock().modules.get(&call.subject())?.clone();
    let mut module = module.lock().ok()?;
    let described = module.described.get(name).cloned().unwrap_or_else(|| {
        discreetly(|| {
            if module.native_problems.is_none() {
                let problem = read_native(&mut module, call.subject(), &mut thread.stream).err();
                module.native_problems = Some(problem.into_iter().collect());
            }
            let described = Arc::new(describe(&module, name, NewKernel(kernel as _)));
            module.contents.forget(name);
            module.described.insert(name.into(), described.clone());
            described
        })
    });
    drop(module);
    described.facts.iter().for_each(|fact| thread.stream.fact(fact));
    Some(described)
}

/// The driver's copy is read, not the program's: that may be gone by now, or be for many devices at once.
fn read_native(module: &mut Module, handle: Handle, stream: &mut Stream) -> Result<(), String> {
    // SAFETY: the program has just used the module, and the buffer has the size that the driver asked for.
    let ask = |size, buffer| unsafe { own!(zeModuleGetNativeBinary(handle as _, size, buffer)) };
    let code = queries::fetch(MAX_MODULE_BYTES, ask).map_err(|reason| match reason {
        Unfetched::Refused => "the driver does not give the native code".into(),
        Unfetched::TooLarge(size) => match Error::check_size("native code", size) {
            Err(error) => error.to_string(),
            Ok(()) => format!("there is no memory for the {size} bytes of native code"),
        },
    })?;
    keep_code(stream, CodeForm::Native, &code);
    parse(|| module.contents.read_native(&code))?.map_err(|error| error.to_string())
}

fn describe(module: &Module, name: &[u8], kernel: NewKernel) -> Described {
    let mut problems = module.native_problems.clone().unwrap_or_default();
    let (mut code, errors) =
        parse(|| module.contents.kernel(name)).map_err(|why| problems.push(why)).unwrap_or_default();
    problems.extend(errors.iter().map(Error::to_string));
    let may_print = code.prints.unwrap_or(!problems.is_empty());
    code.registers = code.registers.or_else(|| kernel.registers());

    // The driver's count is what says how long `pArguments` is.
    let properties = kernel.properties();
    let count = properties.map(|found| found.arguments as usize).filter(|&count| count <= MAX_PARAMETERS);
    match (count, properties) {
        (Some(count), _) => code.parameters.resize_with(count, Parameter::default),
        (None, Some(_)) => problems.push(format!("it has more than {MAX_PARAMETERS} parameters")),
        (None, None) => problems.push("the driver does not give its properties".into()),
    }
    let counted = &mut code.parameters[..count.unwrap_or(0)];
    let is_open = |parameter: &Parameter| parameter.kind.is_none() || parameter.size.is_none();
    // Intel's driver answers by parsing the declarations of all the module's kernels, so it is asked last.
    if counted.iter().any(is_open)
        && let Some(ask) = module.driver.and_then(|driver| kernel.parameters(driver))
    {
        for (index, parameter) in (0..).zip(counted.iter_mut()).filter(|(_, parameter)| is_open(parameter)) {
            complete_parameter(parameter, &ask(index));
        }
    }
    let sizes = counted.iter().map(passed_bytes).collect();

    let profile = module.has_profile_flags.then(|| profile::query(kernel.0));
    let profile = profile.and_then(|profile| profile.map_err(|why| problems.push(why)).ok());
    let description =
        KernelDescription { properties, attributes: kernel.attributes(), code, profile, problems };
    let matched = crate::select::Match::of_kernel(name);
    Described { facts: description.into_facts(), sizes, may_print, matched }
}

/// The size of what stands for a parameter in `pArguments`, or 0.
fn passed_bytes(parameter: &Parameter) -> u16 {
    match (parameter.kind, parameter.size) {
        (Some(ParameterKind::Local), _) => size_of::<usize>() as u16,
        (_, Some(size)) if size as usize <= MAX_ARGUMENT_BYTES => size as u16,
        _ => 0,
    }
}
