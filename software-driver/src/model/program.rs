//! The text of a module: one kernel a line, as `NAME PARAMETER... KEY=VALUE...`.

use std::ffi::CString;

use crate::settings::parse_integer;

const POINTER_BYTES: usize = size_of::<usize>();
const SCALARS: [(&str, usize); 11] = [
    ("char", 1),
    ("uchar", 1),
    ("short", 2),
    ("ushort", 2),
    ("half", 2),
    ("int", 4),
    ("uint", 4),
    ("float", 4),
    ("long", 8),
    ("ulong", 8),
    ("double", 8),
];
/// The free registers of a kernel that names none, as start and length in bytes.
const DEFAULT_FREE_REGISTERS: [[u32; 2]; 2] = [[2048, 512], [3072, 1024]];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Behaviour {
    Axpy,
    Increment,
    Iota,
    Spin,
}

/// Each behaviour with its name and the types of the parameters that its kernel starts with.
const BEHAVIOURS: [(&str, Behaviour, &[&str]); 4] = [
    ("axpy", Behaviour::Axpy, &["float", "float*", "float*"]),
    ("increment", Behaviour::Increment, &["uint*"]),
    ("iota", Behaviour::Iota, &["uint*"]),
    ("spin", Behaviour::Spin, &["ulong"]),
];

#[derive(Debug, PartialEq)]
pub struct Parameter {
    /// As `zexKernelGetArgumentType` gives it.
    pub type_name: String,
    /// 0 for local memory.
    pub size: usize,
}

impl Parameter {
    pub fn is_local(&self) -> bool {
        self.size == 0
    }

    pub fn is_pointer(&self) -> bool {
        !self.is_local() && self.type_name.ends_with('*')
    }
}

#[derive(Debug, Default)]
pub struct Definition {
    pub name: CString,
    pub parameters: Vec<Parameter>,
    pub behaviour: Option<Behaviour>,
    pub launch_ns: Option<u64>,
    pub group_ns: Option<u64>,
    pub local_bytes: u32,
    pub private_bytes: u32,
    pub spill_bytes: u32,
    /// The register sequences of each free-register token.
    pub free_registers: Vec<Vec<[u32; 2]>>,
}

/// The kernels of a module, or its build log.
pub fn parse(text: &[u8]) -> Result<Vec<Definition>, String> {
    let text = str::from_utf8(text).map_err(|_| "error: the module is not text; SPIR-V is not supported")?;
    let mut kernels: Vec<Definition> = Vec::new();
    for (number, line) in (1..).zip(text.trim_end_matches('\0').lines()) {
        let mut words = line.split_ascii_whitespace().take_while(|word| !word.starts_with('#'));
        let Some(name) = words.next() else { continue };
        let kernel = parse_kernel(name, words).map_err(|error| format!("line {number}: error: {error}"))?;
        if kernels.iter().any(|earlier| earlier.name == kernel.name) {
            return Err(format!("line {number}: error: a second kernel is named {name:?}"));
        }
        kernels.push(kernel);
    }
    if kernels.is_empty() { Err("error: the module has no kernel".into()) } else { Ok(kernels) }
}

fn parse_kernel<'a>(name: &str, words: impl Iterator<Item = &'a str>) -> Result<Definition, String> {
    let name = unescape(name).ok_or(format!("the name {name:?} has a NUL or a `\\` that is not `\\xHH`"))?;
    let mut kernel = Definition { name, ..Definition::default() };
    for word in words {
        match word.split_once('=') {
            Some((key, value)) => set(&mut kernel, key, value).ok_or(format!("bad setting {word:?}"))?,
            None => kernel.parameters.push(parse_parameter(word).ok_or(format!("unknown type {word:?}"))?),
        }
    }
    if let Some((name, _, needed)) = BEHAVIOURS.iter().find(|known| Some(known.1) == kernel.behaviour)
        && !kernel.parameters.iter().take(needed.len()).map(|given| &given.type_name).eq(needed.iter())
    {
        return Err(format!("{name} needs the parameters {}", needed.join(" ")));
    }
    if kernel.free_registers.is_empty() {
        kernel.free_registers.push(DEFAULT_FREE_REGISTERS.into());
    }
    Ok(kernel)
}

fn set(kernel: &mut Definition, key: &str, value: &str) -> Option<()> {
    match key {
        "does" => kernel.behaviour = Some(BEHAVIOURS.iter().find(|known| known.0 == value)?.1),
        "ns" => kernel.launch_ns = Some(parse_integer(value)?),
        "group_ns" => kernel.group_ns = Some(parse_integer(value)?),
        "local" => kernel.local_bytes = parse_integer(value)?,
        "private" => kernel.private_bytes = parse_integer(value)?,
        "spill" => kernel.spill_bytes = parse_integer(value)?,
        "free" => kernel.free_registers.push(value.split(',').map(parse_sequence).collect::<Option<_>>()?),
        _ => return None,
    }
    Some(())
}

fn parse_sequence(text: &str) -> Option<[u32; 2]> {
    let (start, count) = text.split_once('+')?;
    Some([parse_integer(start)?, parse_integer(count)?])
}

fn parse_parameter(word: &str) -> Option<Parameter> {
    let (type_name, size) = match (word, word.strip_prefix("struct:")) {
        ("local", _) => ("char*", 0),
        ("image", _) => ("image2d_t", POINTER_BYTES),
        (_, Some(size)) => ("struct", parse_integer::<u16>(size).filter(|&size| size > 0)?.into()),
        _ if word.ends_with('*') => (word, POINTER_BYTES),
        _ => *SCALARS.iter().find(|scalar| scalar.0 == word)?,
    };
    Some(Parameter { type_name: type_name.into(), size })
}

fn unescape(name: &str) -> Option<CString> {
    let mut pieces = name.split('\\');
    let mut bytes = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        let (digits, rest) = piece.strip_prefix('x')?.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(rest.as_bytes());
    }
    CString::new(bytes).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_gives_a_name_of_any_bytes_and_its_parameters() {
        let kernels =
            parse(b"# two\n\na\\x20\\xff\"\\x5c int float* local struct:24 ns=5 # note\nb\0").unwrap();
        assert_eq!(kernels[0].name.as_bytes(), b"a \xff\"\\");
        assert_eq!(kernels[0].parameters.iter().map(|given| given.size).collect::<Vec<_>>(), [4, 8, 0, 24]);
        assert_eq!((kernels[0].launch_ns, kernels.len()), (Some(5), 2));
    }

    #[test]
    fn a_bad_module_names_the_line_and_the_cause() {
        for (text, log) in [
            ("a\nb flaot", "line 2: error: unknown type \"flaot\""),
            ("a does=axpy float", "line 1: error: axpy needs the parameters float float* float*"),
            ("a ns=soon", "line 1: error: bad setting \"ns=soon\""),
            ("a\na", "line 2: error: a second kernel is named \"a\""),
            ("# none", "error: the module has no kernel"),
        ] {
            assert_eq!(parse(text.as_bytes()).unwrap_err(), log);
        }
        assert!(parse(br"a\x00").is_err() && parse(br"a\n").is_err());
    }
}
