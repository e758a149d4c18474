//! How a value is written, in reports and in canonical text, and how it is read back.

use crate::run::{EntryId, Value};
use crate::symbols::{Interner, Symbols};

/// `name` gives the name of an entry.
pub fn spell(value: Value, symbols: &Symbols, name: impl FnOnce(EntryId) -> String) -> String {
    match value {
        Value::Unsigned(number) => number.to_string(),
        Value::Negative(number) => number.to_string(),
        Value::Hex(number) => format!("{number:#x}"),
        Value::Single(bits) => format!("{:?}f", f32::from_bits(bits)),
        Value::Double(bits) => format!("{:?}", f64::from_bits(bits)),
        Value::Word(word) => symbols[word].to_owned(),
        Value::Text(text) => quote(&symbols[text]),
        Value::Reference(id, 0) => name(id),
        Value::Reference(id, offset) => format!("{}+{offset:#x}", name(id)),
    }
}

/// A JSON string in ASCII, which no terminal obeys and no change of encoding harms.
pub fn quote(text: &str) -> String {
    let mut quoted = String::new();
    for unit in serde_json::Value::from(text).to_string().encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ b' '..=b'~') => quoted.push(byte.into()),
            _ => quoted += &format!("\\u{unit:04x}"),
        }
    }
    quoted
}

/// Reads what [`spell`] wrote of anything but a text or a reference.
pub fn read_bare(word: &str, interner: &mut Interner) -> Value {
    let is_numeric = word.starts_with(|first: char| first.is_ascii_digit() || first == '-');
    let number = || {
        (word.parse().ok().map(Value::Unsigned))
            .or_else(|| word.parse().ok().map(Value::Negative))
            .or_else(|| read_hex(word).map(Value::Hex))
            .or_else(|| Some(Value::Single(word.strip_suffix('f')?.parse::<f32>().ok()?.to_bits())))
            .or_else(|| Some(Value::Double(word.parse::<f64>().ok()?.to_bits())))
    };
    is_numeric.then(number).flatten().unwrap_or_else(|| Value::Word(interner.text(word)))
}

pub fn read_hex(word: &str) -> Option<u64> {
    u64::from_str_radix(word.strip_prefix("0x")?, 16).ok()
}

#[test]
fn every_number_reads_back_as_it_was_written() {
    let mut random = fastrand::Rng::with_seed(1);
    Symbols::gather(|shared| {
        let (symbols, mut interner) = (Symbols::default(), Interner::new(shared));
        for _ in 0..2000 {
            let bits = random.u64(..) >> random.u32(..64);
            // Clearing a bit of the exponent keeps a float finite.
            let (single, double) =
                (Value::Single(bits as u32 & !(1 << 23)), Value::Double(bits & !(1 << 52)));
            let negative = Value::Negative(!(bits >> 1).cast_signed());
            for value in [Value::Unsigned(bits), Value::Hex(bits), negative, single, double] {
                assert_eq!(read_bare(&spell(value, &symbols, |id| id.to_string()), &mut interner), value);
            }
        }
    });
}
