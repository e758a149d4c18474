//! How much of a module is read, and why reading stops.

/// Larger SPIR-V or native code is not read.
pub const MAX_MODULE_BYTES: usize = 256 << 20;
/// The parameters of a kernel with more are not described.
pub const MAX_PARAMETERS: usize = 2048;
/// A longer name, type or path is cut.
const MAX_TEXT_BYTES: usize = 1024;
/// The most memory that the descriptions drawn from one SPIR-V module may take.
const BUDGET_BYTES: usize = 64 << 20;

/// Why a part of a module could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It is over [`MAX_MODULE_BYTES`].
    #[error("the {0} has {1} bytes, and at most {MAX_MODULE_BYTES} are read")]
    TooLarge(&'static str, usize),
    /// It has more of something than any compiler makes.
    #[error("the {0} has too many {1}")]
    TooMany(&'static str, &'static str),
    /// It breaks the rules of its format.
    #[error("the {0} is damaged: {1}")]
    Damaged(&'static str, String),
}

impl Error {
    /// Fails if the code is too large to be read.
    pub fn check_size(what: &'static str, bytes: usize) -> Result<(), Self> {
        if bytes > MAX_MODULE_BYTES { Err(Self::TooLarge(what, bytes)) } else { Ok(()) }
    }
}

/// Text of bounded length from bytes that end at their first NUL. Empty text is no text.
pub(crate) fn text(bytes: &[u8]) -> Option<String> {
    let bytes = until_nul(&bytes[..bytes.len().min(MAX_TEXT_BYTES)]);
    (!bytes.is_empty()).then(|| String::from_utf8_lossy(bytes).into_owned())
}

pub(crate) fn until_nul(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]
}

/// Stands for a kernel's name in an index, since C++ names run to kilobytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NameKey(u128);

impl NameKey {
    pub fn of(name: &[u8]) -> Self {
        Self(twox_hash::XxHash3_128::oneshot(name))
    }
}

/// Bounds work that references could multiply: many entries can name the same long thing.
pub(crate) struct Budget {
    what: &'static str,
    left: usize,
}

impl Budget {
    pub fn new(what: &'static str) -> Self {
        Self { what, left: BUDGET_BYTES }
    }

    /// With room to read `bytes` of input besides.
    pub fn with_input(what: &'static str, bytes: usize) -> Self {
        Self { what, left: BUDGET_BYTES + bytes }
    }

    pub fn spend(&mut self, bytes: usize) -> Result<(), Error> {
        self.left = self.left.checked_sub(bytes).ok_or(Error::TooMany(self.what, "entries"))?;
        Ok(())
    }
}
