//! All that is kept of one module, from which each kernel's description is drawn when it is created.

use std::collections::HashMap;

use zetrace_recording::{KernelCode, Number, Parameter};

use crate::limits::NameKey;
use crate::native::Native;
use crate::spirv::{self, Constants};
use crate::{Error, complete_parameter};

/// The XXH3-128 of a module's inputs, one after the other.
pub fn content_hash(inputs: &[&[u8]]) -> u128 {
    let mut hasher = twox_hash::XxHash3_128::new();
    inputs.iter().for_each(|input| hasher.write(input));
    hasher.finish_128()
}

/// A module's descriptions, without its code.
#[derive(Default)]
pub struct Module {
    /// `None` until some SPIR-V has been read.
    spirv: Option<HashMap<NameKey, KernelCode>>,
    native: Option<Native>,
}

impl Module {
    /// Takes in one SPIR-V input. Returns a lookup from a specialisation constant's id to its type and size.
    pub fn read_spirv(
        &mut self,
        code: &[u8],
    ) -> Result<impl Fn(u32) -> Option<(Number, usize)> + use<>, Error> {
        let (kernels, constants): (_, Constants) = spirv::read(code)?;
        self.spirv.get_or_insert_default().extend(kernels);
        Ok(move |id| constants.get(&id).copied())
    }

    /// Takes in the native code. Code that is not ELF is another vendor's, and says nothing.
    /// After an error, what was read before it still counts.
    pub fn read_native(&mut self, code: &[u8]) -> Result<(), Error> {
        let Some((native, embedded_spirv)) = Native::read(code)? else { return Ok(()) };
        self.native = Some(native);
        match embedded_spirv {
            Some(code) if self.spirv.is_none() => self.read_spirv(code).map(drop),
            _ => Ok(()),
        }
    }

    /// Describes a kernel, and says what stood in the way. The native code has the last word: it is what runs.
    pub fn kernel(&self, name: &[u8]) -> (KernelCode, Vec<Error>) {
        let (mut code, errors) = self.native.as_ref().map_or_default(|native| native.kernel(name));
        if let Some(spirv) = self.spirv.as_ref().and_then(|kernels| kernels.get(&NameKey::of(name))) {
            code.esimd = spirv.esimd;
            code.source = code.source.or_else(|| spirv.source.clone());
            if code.parameters.len() < spirv.parameters.len() {
                code.parameters.resize_with(spirv.parameters.len(), Parameter::default);
            }
            code.parameters
                .iter_mut()
                .zip(&spirv.parameters)
                .for_each(|(known, more)| complete_parameter(known, more));
        }
        (code, errors)
    }

    /// Frees what is kept for a kernel that will not be asked for again. Most of that goes with the module's last.
    pub fn forget(&mut self, name: &[u8]) {
        let key = NameKey::of(name);
        self.native.take_if(|native| !native.forget(key));
        if let Some(kernels) = &mut self.spirv {
            kernels.remove(&key);
            if kernels.is_empty() {
                kernels.shrink_to_fit();
            }
        }
    }
}
