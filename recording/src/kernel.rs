//! What the layer learns about modules and kernels. Whatever it could not learn is `None`.

use serde::{Deserialize, Serialize};

use crate::Fact;

/// A module that was built, or failed to be.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ModuleDescription {
    /// The bytes of all its inputs.
    pub size: Option<u64>,
    /// Their XXH3-128.
    pub hash: Option<u128>,
    /// The build flags that the driver was given, if the layer changed the program's.
    pub changed_flags: Option<String>,
    /// The specialisation constants that the program set.
    pub constants: Vec<Constant>,
    /// The log of a failed build.
    pub log: Option<String>,
    /// Why details are missing.
    pub problems: Vec<String>,
}

/// A specialisation constant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Constant {
    /// Its id in the SPIR-V.
    pub id: u32,
    /// How to read its bytes.
    pub number: Option<Number>,
    /// Its value: empty if the SPIR-V does not give its size.
    pub bytes: Vec<u8>,
}

/// A piece of a module's code. The pieces of one form follow each other in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CodePiece {
    /// Which code.
    pub form: CodeForm,
    /// The piece.
    pub bytes: Vec<u8>,
}

/// One of the forms in which a module has code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CodeForm {
    /// What the program gave, by its position among the inputs.
    Input(u32),
    /// What `zeModuleGetNativeBinary` gives.
    Native,
}

/// A kernel that was created.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KernelDescription {
    /// From `zeKernelGetProperties`.
    pub properties: Option<KernelProperties>,
    /// From `zeKernelGetSourceAttributes`.
    pub attributes: Option<String>,
    /// What its module and the driver say about its code.
    pub code: KernelCode,
    /// From `zetKernelGetProfileInfo`, if its module was built with profile flags.
    pub profile: Option<Profile>,
    /// Why details are missing.
    pub problems: Vec<String>,
}

impl KernelDescription {
    /// The facts that store it.
    pub fn into_facts(mut self) -> Vec<Fact> {
        let padding =
            (0..).zip(&mut self.code.parameters).filter(|(_, parameter)| !parameter.padding.is_empty());
        let mut facts: Vec<_> = padding
            .map(|(index, parameter)| Fact::Padding(index, std::mem::take(&mut parameter.padding).into()))
            .collect();
        facts.insert(0, Fact::Kernel(Box::new(self)));
        facts
    }

    /// From the facts of the call that created the kernel.
    pub fn from_facts(facts: &[Fact]) -> Self {
        let mut found = Self::default();
        for fact in facts {
            match fact {
                Fact::Kernel(description) => found.clone_from(description),
                Fact::Padding(index, padding)
                    if let Some(parameter) = found.code.parameters.get_mut(*index as usize) =>
                {
                    parameter.padding = padding.to_vec();
                }
                _ => {}
            }
        }
        found
    }
}

/// `ze_kernel_properties_t` and its extensions. A size or count of 0 means that there is no such demand or limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct KernelProperties {
    pub arguments: u32,
    pub required_group_size: [u32; 3],
    pub max_group_size: u32,
    pub preferred_multiple: u32,
    pub required_subgroup_size: u32,
    pub required_subgroups: u32,
    pub max_subgroup_size: u32,
    pub max_subgroups: u32,
    pub local_bytes: u32,
    pub private_bytes: u32,
    pub spill_bytes: u32,
}

/// What is known of a kernel's code.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KernelCode {
    /// Its parameters.
    pub parameters: Vec<Parameter>,
    /// The registers of each hardware thread.
    pub registers: Option<u32>,
    /// The size of its machine code.
    pub bytes: Option<u64>,
    /// Whether it is explicit SIMD.
    pub esimd: Option<bool>,
    /// Whether it has a `printf` buffer.
    pub prints: Option<bool>,
    /// Where it is declared.
    pub source: Option<Source>,
}

/// A kernel's parameter.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    /// What is passed.
    pub kind: Option<ParameterKind>,
    /// Its size in bytes: 0 for local memory, whose size each launch sets.
    pub size: Option<u32>,
    /// Where it starts in the data that the device is given for a launch.
    pub offset: Option<u32>,
    /// Its type, as the compiler names it.
    pub type_name: Option<String>,
    /// Its name in the source.
    pub name: Option<String>,
    /// How to read a value that is one number.
    pub number: Option<Number>,
    /// For each byte of a struct, whether it is padding; empty if none is known to be. [`crate::Fact::Padding`] stores it.
    #[serde(skip)]
    pub padding: Vec<bool>,
}

/// What a parameter passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ParameterKind {
    /// An address in global or constant memory.
    Pointer,
    /// Bytes.
    Value,
    /// An amount of local memory.
    Local,
    /// An image's handle.
    Image,
    /// A sampler's handle.
    Sampler,
}

/// How to read the bytes of one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Number {
    /// A signed integer.
    Signed,
    /// An unsigned integer.
    Unsigned,
    /// An integer that may be either: SPIR-V for kernels does not say.
    Integer,
    /// An IEEE 754 number.
    Float,
}

/// A kernel's place in its source. Lines and columns count from 1.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// The file.
    pub file: Option<String>,
    /// The function's name there.
    pub function: Option<String>,
    /// The line of its declaration.
    pub line: Option<u32>,
    /// The column of its declaration.
    pub column: Option<u32>,
    /// The line and column of its first code in that file.
    pub entry: Option<(u32, u32)>,
}

/// What `zetKernelGetProfileInfo` gave.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// `zet_profile_flags_t`.
    pub flags: u32,
    /// How many tokens the driver said there are.
    pub token_count: u32,
    /// The free-register tokens before the first bad token.
    pub tokens: Vec<FreeRegisters>,
    /// What was wrong with that one.
    pub problem: Option<String>,
}

/// A free-register token.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FreeRegisters {
    /// The size that it gave for itself.
    pub size: u32,
    /// The first byte and the number of bytes of each run of unused registers.
    pub sequences: Vec<(u32, u32)>,
}
