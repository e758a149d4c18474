//! A draft is a recording without its lengths, checksums and compression, which no random change would survive.
//!
//! It is a list of entries, each [`SEPARATOR`], a kind and a body. The file format is spelled out here again on
//! purpose: the product's writer cannot make a wrong file.

use std::sync::LazyLock;

use zetrace_recording::Process;

const SEPARATOR: &[u8] = b"\xF5ZTB";
const FILE_START: &[u8] = b"ZETRACE\0\x01\0\0\0";
const FILE_HEAD_BYTES: usize = 128;
const BLOCK_HEAD_BYTES: usize = 20;
const CHUNK_HEAD_BYTES: usize = 48;
const SEGMENT_HEAD_BYTES: usize = 16;
const SLOT_ALIGNMENT: usize = 4096;

/// Bytes outside any block.
pub const RAW: u8 = 0;
/// The process, as JSON.
pub const PROCESS: u8 = 1;
/// A schema, as postcard.
pub const SCHEMA: u8 = 2;
/// A note, as JSON.
pub const NOTE: u8 = 3;
/// A stream and a sequence number of one byte each, the time in eight, and records.
pub const CHUNK: u8 = 4;
/// The same, in a slot.
pub const SLOT: u8 = 5;
/// Four numbers of one byte each: puts all blocks since the last such entry in a segment of a ring.
pub const SEGMENT: u8 = 8;
/// Changes to the real schema: each an offset in three bytes, and a byte to add there.
pub const SCHEMA_EDIT: u8 = 255;

/// The real schema, as postcard.
static REAL_SCHEMA: LazyLock<Vec<u8>> =
    LazyLock::new(|| postcard::to_vec(&ddi_tables::SCHEMA).expect("the schema can be stored"));

/// One entry of a draft.
pub fn entry(kind: u8, body: &[u8]) -> Vec<u8> {
    [SEPARATOR, &[kind], body].concat()
}

/// The recording that a draft stands for. It has the real schema unless the draft has one and `any_schema` is set.
pub fn seal(draft: &[u8], any_schema: bool) -> Vec<u8> {
    static DEFAULTS: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
        [serde_json::to_vec(&Process::default()).expect("a process is JSON"), compress(&REAL_SCHEMA)]
    });
    let mut file = FILE_START.to_vec();
    file.resize(FILE_HEAD_BYTES, 0);
    let mut loose_start = file.len();
    let starts = memchr::memmem::find_iter(draft, SEPARATOR);
    let ends = starts.clone().skip(1).chain([draft.len()]);
    for (start, end) in starts.zip(ends) {
        let Some((&kind, body)) = draft[start + SEPARATOR.len()..end].split_first() else { continue };
        match kind {
            RAW => file.extend(body),
            SCHEMA | SCHEMA_EDIT if !any_schema => {}
            SCHEMA => push_block(&mut file, SCHEMA, &compress(body)),
            SCHEMA_EDIT => push_block(&mut file, SCHEMA, &compress(&edited_schema(body))),
            SEGMENT => {
                wrap_in_segment(&mut file, loose_start, body.first_chunk().copied().unwrap_or_default());
                loose_start = file.len();
            }
            PROCESS | NOTE => push_block(&mut file, kind, body),
            _ => _ = push_chunk(&mut file, kind, body),
        }
    }
    push_block(&mut file, PROCESS, &DEFAULTS[0]);
    push_block(&mut file, SCHEMA, &DEFAULTS[1]);
    file
}

/// The draft of an undamaged recording's process, notes and zstd chunks.
pub fn of_recording(file: &[u8]) -> Vec<u8> {
    let (mut rest, mut draft) = (&file[FILE_HEAD_BYTES..], Vec::new());
    while let Some((head, after)) = rest.split_first_chunk::<BLOCK_HEAD_BYTES>() {
        let len = u32::from_le_bytes([head[8], head[9], head[10], head[11]]);
        let payload;
        (payload, rest) = after.split_at(len as usize);
        match head[4] {
            kind @ (PROCESS | NOTE) => draft.extend(entry(kind, payload)),
            CHUNK => {
                let (head, frame) = payload.split_at(CHUNK_HEAD_BYTES);
                let records = zstd::decode_all(frame).expect("the chunk is whole");
                draft.extend(entry(CHUNK, &[&[head[8], head[12]], &head[24..32], &records].concat()));
            }
            _ => {}
        }
    }
    draft
}

fn edited_schema(edits: &[u8]) -> Vec<u8> {
    let mut schema = REAL_SCHEMA.clone();
    for &[low, middle, high, change] in edits.as_chunks().0 {
        let at = u32::from_le_bytes([low, middle, high, 0]) as usize % schema.len();
        schema[at] = schema[at].wrapping_add(change);
    }
    schema
}

/// A kind that is neither [`CHUNK`] nor [`SLOT`] gets the records as they are, to be taken for another codec's.
fn push_chunk(file: &mut Vec<u8>, kind: u8, body: &[u8]) -> Option<()> {
    let (&[stream, sequence], rest) = body.split_first_chunk()?;
    let (ticks, records) = rest.split_first_chunk::<8>()?;
    let numbers = [stream, sequence, stream, 0].map(|number| u32::from(number).to_le_bytes());
    let checked = [numbers.as_flattened(), ticks, &[b't'; 16]].concat();
    let unchecked = [records.len() as u32, crc32fast::hash(&checked)].map(u32::to_le_bytes);
    let head = [unchecked.as_flattened(), &checked].concat();
    let payload = match kind {
        CHUNK => [head, compress(records)].concat(),
        SLOT => [&padding(file, SLOT_ALIGNMENT), &head, records].concat(),
        _ => [&head, records].concat(),
    };
    push_block(file, kind, &payload);
    Some(())
}

fn wrap_in_segment(file: &mut Vec<u8>, start: usize, [serial, checkpoint, unused, commits]: [u8; 4]) {
    let blocks = file.split_off(start);
    let used = (blocks.len() as u32).wrapping_sub(unused.into());
    let head = [serial.into(), checkpoint.into(), used, commits.into()].map(u32::to_le_bytes);
    let payload = [&padding(file, SEGMENT_HEAD_BYTES), head.as_flattened(), &blocks].concat();
    push_block(file, SEGMENT, &payload);
}

/// What aligns the payload of the next block.
fn padding(file: &[u8], alignment: usize) -> Vec<u8> {
    let payload_start = file.len() + BLOCK_HEAD_BYTES;
    vec![0; payload_start.next_multiple_of(alignment) - payload_start]
}

fn push_block(file: &mut Vec<u8>, kind: u8, payload: &[u8]) {
    let numbers = [kind.into(), payload.len() as u32, crc32fast::hash(payload)].map(u32::to_le_bytes);
    let head = [SEPARATOR, numbers.as_flattened()].concat();
    file.extend([&head[..], &crc32fast::hash(&head).to_le_bytes(), payload].concat());
}

fn compress(bytes: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(bytes, 1).expect("compressing in memory cannot fail")
}
