//! The values behind the `pArguments` of a launch, whose sizes only the kernel knows.
//!
//! They are stored as one pointee: for each argument a 16-bit length, then that many bytes.

/// The most bytes of one argument.
pub const MAX_ARGUMENT_BYTES: usize = UNREAD as usize - 1;
const NULL: u16 = 0;
const UNREAD: u16 = u16::MAX;

/// What an element of `pArguments` points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passed<'a> {
    /// It is a null pointer.
    Null,
    /// Its size is not known, or its memory cannot be read.
    Unread,
    /// At least one byte, and at most [`MAX_ARGUMENT_BYTES`].
    Bytes(&'a [u8]),
}

impl<'a> Passed<'a> {
    /// Adds it to the stored form.
    #[inline(always)]
    pub fn pack(self, packed: &mut Vec<u8>) {
        match self {
            Self::Null => packed.extend_from_slice(&NULL.to_le_bytes()),
            Self::Unread => packed.extend_from_slice(&UNREAD.to_le_bytes()),
            // The usual sizes take one copy of constant length.
            Self::Bytes(&[a, b, c, d]) => packed.extend_from_slice(&[4, 0, a, b, c, d]),
            Self::Bytes(bytes) if let Ok(&word) = <&[u8; 8]>::try_from(bytes) => {
                let both = u128::from(u64::from_le_bytes(word)) << u16::BITS | word.len() as u128;
                packed.extend_from_slice(&both.to_le_bytes()[..size_of::<u16>() + word.len()]);
            }
            Self::Bytes(bytes) => {
                packed.extend_from_slice(&(bytes.len() as u16).to_le_bytes());
                packed.extend_from_slice(bytes);
            }
        }
    }

    /// The arguments in the stored form.
    pub fn unpack(mut packed: &'a [u8]) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            Some(match u16::from_le_bytes(*packed.split_off(..size_of::<u16>())?.first_chunk()?) {
                NULL => Self::Null,
                UNREAD => Self::Unread,
                len => Self::Bytes(packed.split_off(..usize::from(len))?),
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_come_back_and_a_torn_one_ends_them() {
        let arguments = [
            Passed::Bytes(b"12345678"),
            Passed::Bytes(b"1234"),
            Passed::Null,
            Passed::Unread,
            Passed::Bytes(&[2; 300]),
        ];
        let mut packed = Vec::new();
        arguments.iter().for_each(|argument| argument.pack(&mut packed));
        assert!(Passed::unpack(&packed).eq(arguments));
        assert_eq!(Passed::unpack(&packed[..packed.len() - 1]).count(), 4);
    }
}
