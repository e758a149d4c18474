//! Profile info: the build option that asks for it, and the tokens that follow `zet_profile_properties_t`.
//!
//! Nothing says where the tokens end but the tokens themselves, so decoding stops at the first that is wrong.

use level_zero_sys::{
    ZET_PROFILE_TOKEN_TYPE_FREE_REGISTER, zet_profile_free_register_token_t, zet_profile_register_sequence_t,
};
use zetrace_recording::{FreeRegisters, Profile};

const OPTION: &str = "-zet-profile-flags";
const HEAD_BYTES: usize = size_of::<zet_profile_free_register_token_t>();
const SEQUENCE_BYTES: usize = size_of::<zet_profile_register_sequence_t>();
/// The most bytes of tokens that are decoded: far more than a register file has bytes to describe.
pub const MAX_TOKEN_BYTES: usize = 256 << 10;

/// The place and the value of the number after the first profile option, which is the one that counts.
fn option(flags: &[u8]) -> Option<(std::ops::Range<usize>, u32)> {
    let after = memchr::memmem::find(flags, OPTION.as_bytes())? + OPTION.len();
    let start = flags.len() - flags[after..].trim_ascii_start().len();
    let len = flags[start..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
    let digits = String::from_utf8_lossy(&flags[start..start + len]).to_ascii_lowercase();
    Some((after..start + len, u32::from_str_radix(digits.trim_start_matches("0x"), 16).unwrap_or(0)))
}

/// The profile flags that these build flags ask for, if they have the option.
pub fn requested(flags: &[u8]) -> Option<u32> {
    option(flags).map(|(_, value)| value)
}

/// Build flags that ask for `added` as well as for all that `flags` does.
pub fn request(flags: &[u8], added: u32) -> Vec<u8> {
    match option(flags) {
        Some((place, own)) => {
            let rest = flags[place.end..].trim_ascii_start();
            let value = format!(" {:#x} ", own | added);
            [&flags[..place.start], value.as_bytes(), rest].concat().trim_ascii_end().to_vec()
        }
        None => [flags, format!(" {OPTION} {added:#x}").as_bytes()].concat().trim_ascii_start().to_vec(),
    }
}

/// Decodes `count` tokens. `read(offset, len)` gives bytes from after the struct, if they can be read.
pub fn decode<'a>(flags: u32, count: u32, mut read: impl FnMut(usize, usize) -> Option<&'a [u8]>) -> Profile {
    let mut profile = Profile { flags, token_count: count, ..Profile::default() };
    let mut offset = 0;
    for index in 0..count {
        match token(offset, &mut read) {
            Ok(token) => {
                offset += token.size as usize;
                profile.tokens.push(token);
            }
            Err(problem) => {
                profile.problem = Some(format!("token {index} {problem}"));
                break;
            }
        }
    }
    profile
}

fn token<'a>(
    offset: usize,
    read: &mut impl FnMut(usize, usize) -> Option<&'a [u8]>,
) -> Result<FreeRegisters, String> {
    let mut words = |offset, len| {
        let bytes = read(offset, len).ok_or("lies in memory that cannot be read")?;
        Ok::<Vec<_>, &str>(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect())
    };
    let [kind, size, count] = words(offset, HEAD_BYTES)?[..] else { return Err("is cut short".into()) };
    let (bytes, needed) = (size as usize, count as usize * SEQUENCE_BYTES);
    if kind != ZET_PROFILE_TOKEN_TYPE_FREE_REGISTER {
        Err(format!("has the unknown type {kind:#x}"))
    } else if bytes < HEAD_BYTES || !bytes.is_multiple_of(size_of::<u32>()) {
        Err(format!("has the impossible size {size}"))
    } else if offset + bytes > MAX_TOKEN_BYTES {
        Err(format!("has the size {size}, and at most {MAX_TOKEN_BYTES} bytes of tokens are read"))
    } else if needed > bytes - HEAD_BYTES {
        Err(format!("has the count {count}, which does not fit its size of {size}"))
    } else {
        let sequences = words(offset + HEAD_BYTES, needed)?;
        let sequences = sequences.as_chunks().0.iter().map(|&[start, count]| (start, count)).collect();
        Ok(FreeRegisters { size, sequences })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decoded(count: u32, words: &[u32]) -> Profile {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        decode(2, count, |offset, len| bytes.get(offset..offset + len))
    }

    #[test]
    fn a_token_starts_where_the_size_of_the_last_says() {
        let profile = decoded(2, &[0, 24, 1, 64, 32, 0xdead, 0, 28, 2, 1, 2, 3, 4]);
        let sequences: Vec<_> = profile.tokens.into_iter().map(|token| token.sequences).collect();
        assert_eq!((sequences, profile.problem), (vec![vec![(64, 32)], vec![(1, 2), (3, 4)]], None));
    }

    #[test]
    fn decoding_stops_at_a_bad_token_and_keeps_those_before() {
        for (bad, problem) in [
            (&[7, 12, 0][..], "has the unknown type 0x7"),
            (&[0, 0, 0], "has the impossible size 0"),
            (&[0, 13, 0], "has the impossible size 13"),
            (&[0, 0xffff_fff0, 0], "has the size 4294967280, and at most 262144 bytes of tokens are read"),
            (&[0, 20, u32::MAX], "has the count 4294967295, which does not fit its size of 20"),
            (&[0, 20, 1], "lies in memory that cannot be read"),
            (&[], "lies in memory that cannot be read"),
        ] {
            let profile = decoded(u32::MAX, &[&[0, 12, 0], bad].concat());
            assert_eq!((profile.tokens.len(), profile.problem), (1, Some(format!("token 1 {problem}"))));
        }
    }

    #[test]
    fn added_flags_join_the_programs_own() {
        for (own, both) in [
            ("", "-zet-profile-flags 0x2"),
            ("-g", "-g -zet-profile-flags 0x2"),
            ("-zet-profile-flags 1 -g", "-zet-profile-flags 0x3 -g"),
            ("-g -zet-profile-flags  0X10", "-g -zet-profile-flags 0x12"),
            ("-zet-profile-flags -g", "-zet-profile-flags 0x2 -g"),
        ] {
            assert_eq!(String::from_utf8(request(own.as_bytes(), 2)).unwrap(), both);
        }
    }
}
