//! Inputs that would make a careless reader hang, overflow or allocate without end, and a short seeded run of each target.

use ddi_tables::{Access, Field, Function, Layout, Role, SCHEMA, Schema, Struct, StructId, Type, ids};
use zetrace_fuzz::draft::{self, entry, seal};
use zetrace_fuzz::{TARGETS, read_all};
use zetrace_recording::read::{Cause, Gap, Recording};

const ENTER: u32 = 16;
const RETURN_ZERO: u32 = 2;
const POINTEE: u32 = 4;
/// Nearly as many as a chunk holds.
const CHUNK_WORDS: usize = 16_000;

fn chunk(sequence: u8, words: &[u32]) -> Vec<u8> {
    let records = words.iter().flat_map(|word| word.to_le_bytes());
    entry(draft::CHUNK, &Vec::from_iter([0, sequence].into_iter().chain([0; 8]).chain(records)))
}

fn enter(handle: u32) -> [u32; 3] {
    [ENTER + u32::from(ids::zeFenceReset.0), handle, 0]
}

/// Whether a recording with this schema is read with it, and not with the real one that follows.
fn is_accepted(schema: &[u8]) -> bool {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, seal(&entry(draft::SCHEMA, schema), true)).unwrap();
    *Recording::open(file.path()).unwrap().schema() != SCHEMA
}

fn with_struct(fields: &'static [Field]) -> Vec<u8> {
    let structs = Vec::leak(vec![Struct { name: "s", layout: Layout { size: 8, fields, followed: &[] } }]);
    let functions: &[Function] = &[];
    postcard::to_vec(&Schema { version: 0, functions, structs, enums: &[], handles: &[], chains: &[] })
        .unwrap()
}

const fn field(offset: u32, ty: Type) -> Field {
    Field { name: "f", offset, ty, access: Access::In, role: Role::Uses }
}

#[test]
fn a_schema_whose_values_would_take_exponential_time_is_refused() {
    const ITSELF: Type = Type::Struct(StructId(0));
    assert!(is_accepted(&with_struct(const { &[field(0, Type::Unsigned(4)), field(4, Type::Unsigned(4))] })));
    assert!(!is_accepted(&with_struct(const { &[field(0, ITSELF), field(0, ITSELF)] })));
}

#[test]
fn a_type_that_is_nested_a_million_deep_does_not_overflow_the_stack() {
    let array = postcard::to_vec(&Type::Array(&Type::Bool, 1)).unwrap()[0];
    // The version, one function with no name, its size, one field with no name, its offset.
    let start = [0, 1, 0, 0, 1, 0, 0];
    assert!(!is_accepted(&[&start[..], &[array; 1_000_000]].concat()));
}

#[track_caller]
fn assert_counts_as_damage(words: &[u32], chunks: u8) {
    let draft: Vec<u8> = (0..chunks).flat_map(|sequence| chunk(sequence, words)).collect();
    std::assert_matches!(read_all(&seal(&draft, false)).unwrap()[..], [Gap::NoExit, Gap::Damaged(_)]);
}

#[test]
fn endless_calls_that_never_return_are_not_all_kept() {
    assert_counts_as_damage(&enter(1).repeat(CHUNK_WORDS / 3), 2);
}

#[test]
fn endless_pointees_of_no_call_are_not_all_kept() {
    assert_counts_as_damage(&[POINTEE, 0].repeat(CHUNK_WORDS / 2), 150);
}

#[test]
fn an_empty_file_is_foreign() {
    std::assert_matches!(read_all(&[]), Err(Cause::Foreign));
}

#[test]
fn every_target_survives_random_changes() {
    let calls: Vec<u32> = (0..20).flat_map(|handle| enter(handle).into_iter().chain([RETURN_ZERO])).collect();
    let seed =
        [entry(draft::SCHEMA_EDIT, &[0; 8]), entry(draft::NOTE, b"\"exit\""), chunk(0, &calls)].concat();
    assert_eq!(read_all(&seal(&seed, true)).unwrap(), []);
    let mut random = fastrand::Rng::with_seed(1);
    for (_, target) in TARGETS {
        for _ in 0..100 {
            let mut input = seed.clone();
            (0..random.usize(1..8)).for_each(|_| input[random.usize(..seed.len())] = random.u8(..));
            target(&input);
        }
    }
}
