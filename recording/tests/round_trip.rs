//! What the writer writes, the reader reads: finished, unfinished, cut short or damaged.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ddi_tables::{SCHEMA, ids};
use zetrace_recording::read::{Call, Cause, Gap, Recording};
use zetrace_recording::write::{Recorder, Stream, now, sample_clocks};
use zetrace_recording::{ExecutionId, Fact, Process, encode_schema};

static SCHEMA_BLOCK: LazyLock<Vec<u8>> = LazyLock::new(|| encode_schema(&SCHEMA));
/// Enough for many chunks.
const CALLS: u64 = 30_000;

struct Written {
    path: PathBuf,
    recorder: &'static Recorder,
    _folder: tempfile::TempDir,
}

fn create() -> Written {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("test.zetrace");
    let process = Process { origin: sample_clocks(), ..Process::default() };
    let recorder = Recorder::create(&path, &process, &SCHEMA_BLOCK, None, |error| panic!("{error}")).unwrap();
    Written { path, recorder, _folder: folder }
}

/// A call whose parameter and result both come from its number.
fn numbered_call(stream: &mut Stream, number: u64) {
    stream.enter(ids::zeFenceReset, &number.to_le_bytes());
    stream.leave(now(), number % 3);
}

fn write_calls(written: &Written) -> Stream {
    let mut stream = Stream::new(written.recorder);
    (0..CALLS).for_each(|number| numbered_call(&mut stream, number));
    stream
}

/// The number of each call, checked against its result, and the gaps.
fn read_numbers(path: &Path) -> Result<(Vec<u64>, Vec<Gap>), Cause> {
    let recording = Recording::open(path).map_err(|error| error.cause)?;
    let (mut calls, mut numbers) = (recording.calls(), Vec::new());
    while let Some(step) = calls.step() {
        let call = step.call.unwrap();
        let number = u64::from_le_bytes(call.bytes().try_into().unwrap());
        assert!(call.returned.is_none_or(|returned| returned.value == number % 3));
        numbers.push(number);
    }
    Ok((numbers, recording.gaps()))
}

#[test]
fn a_finished_recording_has_every_call_and_no_slots() {
    let written = create();
    drop(write_calls(&written));
    let live_len = written.path.metadata().unwrap().len();
    written.recorder.finish();
    assert_eq!(read_numbers(&written.path).unwrap(), ((0..CALLS).collect(), vec![]));
    assert!(written.path.metadata().unwrap().len() < live_len / 2);
}

#[test]
fn a_recording_in_progress_has_every_call_and_the_open_one() {
    let written = create();
    let mut stream = write_calls(&written);
    stream.enter(ids::zeFenceReset, &CALLS.to_le_bytes());
    assert_eq!(read_numbers(&written.path).unwrap(), ((0..=CALLS).collect(), vec![Gap::NoExit]));
}

#[test]
fn skimming_gives_the_calls_of_the_steps_in_their_order_and_loses_no_fact() {
    let written = create();
    let (mut streams, mut random) =
        ([(); 2].map(|()| Stream::new(written.recorder)), fastrand::Rng::with_seed(1));
    let mut thread = 0;
    for number in 0..CALLS {
        thread ^= usize::from(random.u8(..20) == 0);
        let stream = &mut streams[thread];
        match random.u8(..12) {
            0 => stream.fact(&Fact::Submitted(ExecutionId(number))),
            1 => stream.enter(ids::zeFenceDestroy, &number.to_le_bytes()),
            2 | 3 => stream.leave(now(), 0),
            // SAFETY: the number has so many bytes.
            4 => unsafe { stream.pointee(0, (&raw const number).cast(), random.usize(1..=8)) },
            _ => numbered_call(stream, number),
        }
    }
    drop(streams);
    written.recorder.finish();

    let recording = Recording::open(&written.path).unwrap();
    let bare: Vec<_> = (0..SCHEMA.functions.len()).map(|index| index == ids::zeFenceReset.index()).collect();
    let read = |skims: bool| {
        let (mut calls, mut found, mut skimmed) =
            (recording.calls().without_arguments_of(&bare), Vec::new(), 0);
        loop {
            if skims {
                let Ok(()) = calls.skim::<!>(|function, [start, end]| {
                    skimmed += 1;
                    found.push((Some((function, start, Vec::new())), end, Vec::new()));
                    Ok(())
                });
            }
            let Some(step) = calls.step() else { return (found, skimmed) };
            let bytes =
                |call: &Call| if bare[call.function.index()] { Vec::new() } else { call.bytes().to_vec() };
            found.push((
                step.call.map(|call| (call.function, call.start, bytes(call))),
                step.time,
                step.facts.to_vec(),
            ));
        }
    };
    let ((stepped, _), (mixed, skimmed)) = (read(false), read(true));
    assert!(stepped == mixed && skimmed > CALLS / 4, "{skimmed} skimmed");
}

#[test]
fn calls_after_the_finish_are_recorded_too() {
    let written = create();
    written.recorder.finish();
    let _stream = write_calls(&written);
    assert_eq!(read_numbers(&written.path).unwrap().0.len() as u64, CALLS);
}

#[test]
fn threads_merge_in_the_order_in_which_their_calls_returned() {
    const THREADS: u64 = 20;
    let written = create();
    std::thread::scope(|scope| (0..THREADS).for_each(|_| drop(scope.spawn(|| drop(write_calls(&written))))));
    written.recorder.finish();
    let recording = Recording::open(&written.path).unwrap();
    let (mut calls, mut ends) = (recording.calls(), Vec::new());
    while let Some(step) = calls.step() {
        ends.push(step.call.unwrap().returned.unwrap().end);
    }
    assert_eq!((recording.threads().len() as u64, ends.len() as u64), (THREADS, THREADS * CALLS));
    assert!(ends.is_sorted());
}

#[test]
fn nested_calls_keep_their_own_pointees_and_facts_across_chunks() {
    let mut random = fastrand::Rng::with_seed(1);
    let large: Vec<u8> = std::iter::repeat_with(|| random.u8(..)).take(200_001).collect();
    let written = create();
    let mut stream = Stream::new(written.recorder);
    // SAFETY: both are slices.
    let pointee =
        |stream: &mut Stream, bytes: &[u8]| unsafe { stream.pointee(0, bytes.as_ptr(), bytes.len()) };
    pointee(&mut stream, &large);
    stream.cut();
    stream.enter(ids::zeFenceReset, &[1; 8]);
    pointee(&mut stream, b"inner");
    stream.enter(ids::zeFenceDestroy, &[2; 8]);
    stream.leave(now(), 0);
    stream.fact(&Fact::Submitted(ExecutionId(7)));
    stream.leave(now(), u64::MAX);

    let recording = Recording::open(&written.path).unwrap();
    let (mut calls, mut found) = (recording.calls(), Vec::new());
    while let Some(step) = calls.step() {
        let call = step.call.unwrap();
        let pointee = call.pointee(0).unwrap();
        found.push((
            call.function,
            call.depth,
            call.bytes()[pointee.range.clone()].to_vec(),
            pointee.cut,
            step.facts.to_vec(),
        ));
    }
    let inner = (ids::zeFenceDestroy, 1, b"inner".to_vec(), false, vec![]);
    assert!(found == [inner, (ids::zeFenceReset, 0, large, true, vec![Fact::Submitted(ExecutionId(7))])]);
}

#[test]
fn a_cut_or_flipped_file_gives_its_intact_calls_and_says_so() {
    let written = create();
    drop(write_calls(&written));
    written.recorder.finish();
    let whole = std::fs::read(&written.path).unwrap();
    let mut random = fastrand::Rng::with_seed(2);
    let mut partial = 0;
    for round in 0..200 {
        let (mut bytes, at) = (whole.clone(), random.usize(..whole.len()));
        match round % 2 {
            0 => bytes.truncate(at),
            _ => bytes[at] ^= 1 << random.u8(..8),
        }
        std::fs::write(&written.path, bytes).unwrap();
        let Ok((numbers, gaps)) = read_numbers(&written.path) else { continue };
        assert!(
            numbers.is_sorted_by(|a, b| a < b) && numbers.iter().all(|&number| number < CALLS),
            "byte {at}"
        );
        assert!(!gaps.is_empty(), "nothing is said of byte {at}");
        partial += usize::from(!numbers.is_empty() && (numbers.len() as u64) < CALLS);
    }
    assert!(partial > 50, "{partial}");
}

#[test]
fn a_foreign_or_newer_file_is_refused_by_name() {
    let written = create();
    let mut bytes = std::fs::read(&written.path).unwrap();
    let other = written.path.with_file_name("other");
    let refusal = |bytes: &[u8]| {
        std::fs::write(&other, bytes).unwrap();
        Recording::open(&other).err().unwrap().to_string()
    };
    assert!(refusal(b"{\"traceEvents\":[]}").ends_with("other: not a zetrace recording"));
    bytes[8] = 99;
    assert!(refusal(&bytes).contains("format version 99"));
}

#[test]
fn an_existing_file_or_link_is_not_touched() {
    let written = create();
    let link = written.path.with_file_name("link");
    std::os::unix::fs::symlink("target", &link).unwrap();
    for path in [&written.path, &link] {
        let error = Recorder::create(path, &Process::default(), &SCHEMA_BLOCK, None, |_| {}).err().unwrap();
        assert_eq!(error.kind(), std::io::ErrorKind::AlreadyExists);
    }
    assert!(!link.exists() && Recording::open(&written.path).is_ok());
}
