//! Hands full buffers to a second thread, which writes them while the first fills the next. Output that fits one
//! buffer starts no thread.

use std::io::{self, Write};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, Scope, ScopedJoinHandle};

/// When a buffer counts as full.
pub(crate) const FULL_BYTES: usize = 256 << 10;
/// So many may wait, which evens out the two threads and bounds memory.
const SPARE_BUFFERS: usize = 3;

/// Writes a buffer, and leaves in its place less than a full one. A buffer that is not full is written whole.
pub(crate) type Relay<'a> = &'a mut dyn FnMut(&mut Vec<u8>) -> io::Result<()>;

/// Writes to `sink` all that `produce` hands over.
pub(crate) fn to<T>(sink: impl Write + Send, produce: impl FnOnce(Relay) -> io::Result<T>) -> io::Result<T> {
    let sink = Mutex::new(sink);
    let write = |buffer: &mut Vec<u8>| {
        sink.lock().unwrap_or_else(PoisonError::into_inner).write_all(buffer).map(|()| buffer.clear())
    };
    let produced = thread::scope(|scope| {
        let mut second: Option<Writing> = None;
        let produced = produce(&mut |buffer| match &second {
            Some(second) => second.hand_over(buffer),
            None if buffer.len() < FULL_BYTES => write(buffer),
            None => second.insert(Writing::start(scope, write)?).hand_over(buffer),
        });
        second.map_or(Ok(()), Writing::finish).and(produced)
    })?;
    sink.into_inner().unwrap_or_else(PoisonError::into_inner).flush().map(|()| produced)
}

/// Hands over all of the last buffer.
pub(crate) fn write_rest(relay: Relay, buffer: &mut Vec<u8>) -> io::Result<()> {
    while !buffer.is_empty() {
        relay(buffer)?;
    }
    Ok(())
}

struct Writing<'scope> {
    full: SyncSender<Vec<u8>>,
    empty: Receiver<Vec<u8>>,
    thread: ScopedJoinHandle<'scope, io::Result<()>>,
}

impl<'scope> Writing<'scope> {
    fn start(
        scope: &'scope Scope<'scope, '_>,
        write: impl Fn(&mut Vec<u8>) -> io::Result<()> + Send + 'scope,
    ) -> io::Result<Self> {
        let (full, to_write) = sync_channel(SPARE_BUFFERS);
        let (written, empty) = sync_channel(SPARE_BUFFERS);
        (0..SPARE_BUFFERS).for_each(|_| _ = written.send(Vec::new()));
        let thread = thread::Builder::new().name("zetrace-write".into()).spawn_scoped(scope, move || {
            to_write
                .into_iter()
                .try_for_each(|mut buffer| write(&mut buffer).map(|()| _ = written.send(buffer)))
        })?;
        Ok(Self { full, empty, thread })
    }

    fn hand_over(&self, buffer: &mut Vec<u8>) -> io::Result<()> {
        // The thread has ended with an error of its own, which takes the place of this one.
        let stopped = || io::Error::from(io::ErrorKind::BrokenPipe);
        let mut next = self.empty.recv().map_err(|_| stopped())?;
        // Writes that end on a large boundary of the file cost the kernel a quarter less.
        if buffer.len() > FULL_BYTES {
            next.extend(buffer.drain(buffer.len() - buffer.len() % FULL_BYTES..));
        }
        self.full.send(std::mem::replace(buffer, next)).map_err(|_| stopped())
    }

    fn finish(self) -> io::Result<()> {
        drop(self.full);
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

#[test]
fn the_error_of_the_sink_stops_the_producer_and_is_the_one_returned() {
    for len in [3, FULL_BYTES] {
        let endless = |relay: Relay| loop {
            relay(&mut vec![0; len])?;
        };
        assert_eq!(to::<()>(&mut [0; 10][..], endless).unwrap_err().kind(), io::ErrorKind::WriteZero);
    }
}
