//! Protobuf fields, appended to a buffer as they come, and the numbers of those in Perfetto's `trace.proto`.

use prost::encoding::{WireType, encode_key, encode_varint};

pub const TRACE_PACKET: u32 = 1;

pub mod packet {
    pub const CHROME_EVENTS: u32 = 5;
    pub const TIMESTAMP: u32 = 8;
    pub const SEQUENCE_ID: u32 = 10;
    pub const TRACK_EVENT: u32 = 11;
    pub const INTERNED_DATA: u32 = 12;
    pub const SEQUENCE_FLAGS: u32 = 13;
    pub const TRACK_DESCRIPTOR: u32 = 60;
}

pub mod track {
    pub const UUID: u32 = 1;
    pub const NAME: u32 = 2;
    pub const PROCESS: u32 = 3;
    pub const THREAD: u32 = 4;
    pub const PARENT_UUID: u32 = 5;
    pub const COUNTER: u32 = 8;
    /// In the descriptor of a process or a thread.
    pub const PID: u32 = 1;
    pub const TID: u32 = 2;
    pub const THREAD_NAME: u32 = 5;
    pub const PROCESS_NAME: u32 = 6;
}

pub mod event {
    pub const CATEGORY_IID: u32 = 3;
    pub const ANNOTATION: u32 = 4;
    pub const LEGACY: u32 = 6;
    pub const TYPE: u32 = 9;
    pub const NAME_IID: u32 = 10;
    pub const TRACK_UUID: u32 = 11;
    pub const COUNTER_VALUE: u32 = 30;
}

pub mod legacy {
    pub const PHASE: u32 = 2;
    pub const ID: u32 = 6;
    pub const BIND_TO_ENCLOSING: u32 = 12;
}

pub mod annotation {
    pub const NAME_IID: u32 = 1;
    pub const BOOL: u32 = 2;
    pub const INT: u32 = 4;
    pub const DOUBLE: u32 = 5;
    pub const STRING: u32 = 6;
    pub const ENTRY: u32 = 11;
    pub const ELEMENT: u32 = 12;
}

pub mod interned {
    pub const CATEGORIES: u32 = 1;
    pub const EVENT_NAMES: u32 = 2;
    pub const ANNOTATION_NAMES: u32 = 3;
    /// In each of those.
    pub const IID: u32 = 1;
    pub const NAME: u32 = 2;
}

pub mod metadata {
    /// In `ChromeEventBundle`.
    pub const ENTRY: u32 = 2;
    pub const NAME: u32 = 1;
    pub const STRING: u32 = 2;
}

#[inline]
pub fn number(out: &mut Vec<u8>, field: u32, value: impl Into<u64>) {
    encode_key(field, WireType::Varint, out);
    encode_varint(value.into(), out);
}

pub fn double(out: &mut Vec<u8>, field: u32, value: f64) {
    encode_key(field, WireType::SixtyFourBit, out);
    out.extend_from_slice(&value.to_le_bytes());
}

pub fn text(out: &mut Vec<u8>, field: u32, text: &str) {
    nested(out, field, |out| out.extend_from_slice(text.as_bytes()));
}

#[inline]
pub fn nested(out: &mut Vec<u8>, field: u32, content: impl FnOnce(&mut Vec<u8>)) {
    let start = open(out, field);
    content(out);
    close(out, start);
}

/// Starts a field whose length is not known yet, and returns where its content starts.
#[inline]
pub fn open(out: &mut Vec<u8>, field: u32) -> usize {
    encode_key(field, WireType::LengthDelimited, out);
    out.push(0);
    out.len()
}

#[inline]
pub fn close(out: &mut Vec<u8>, start: usize) {
    let end = out.len();
    encode_varint((end - start) as u64, out);
    // The length's first byte has its place, and the content moves up for any others.
    out[start - 1] = out.remove(end);
    let more = out.len() - end;
    out[start..].rotate_right(more);
}

#[test]
fn a_length_of_any_size_goes_before_its_content() {
    for len in [0, 1, 127, 128, 16_383, 16_384, 70_000] {
        let content: String = ('a'..='z').cycle().take(len).collect();
        let (mut ours, mut theirs) = (vec![7], vec![7]);
        text(&mut ours, 60, &content);
        prost::encoding::string::encode(60, &content, &mut theirs);
        assert_eq!(ours, theirs);
    }
}
