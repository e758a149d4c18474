//! Hands full buffers to a second thread, which writes them while the first fills the next.

use std::io::{self, Write};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;

/// When a buffer counts as full.
pub(super) const FULL_BYTES: usize = 256 << 10;
/// So many may wait, which evens out the two threads and bounds memory.
const SPARE_BUFFERS: usize = 3;

pub(super) struct Relay {
    full: SyncSender<Vec<u8>>,
    empty: Receiver<Vec<u8>>,
}

impl Relay {
    /// Swaps a buffer for an empty one.
    pub fn hand_over(&self, buffer: &mut Vec<u8>) -> io::Result<()> {
        // The thread has ended with an error of its own, which takes the place of this one.
        let stopped = || io::Error::from(io::ErrorKind::BrokenPipe);
        let empty = self.empty.recv().map_err(|_| stopped())?;
        self.full.send(std::mem::replace(buffer, empty)).map_err(|_| stopped())
    }
}

/// Writes to `sink` all that `produce` hands over.
pub(super) fn to<T>(
    mut sink: impl Write + Send,
    produce: impl FnOnce(Relay) -> io::Result<T>,
) -> io::Result<T> {
    let (full, to_write) = sync_channel::<Vec<u8>>(SPARE_BUFFERS);
    let (written, empty) = sync_channel(SPARE_BUFFERS);
    (0..SPARE_BUFFERS).for_each(|_| _ = written.send(Vec::new()));
    thread::scope(|scope| {
        let writing = thread::Builder::new().name("zetrace-write".into()).spawn_scoped(scope, move || {
            for mut buffer in to_write {
                sink.write_all(&buffer)?;
                buffer.clear();
                _ = written.send(buffer);
            }
            sink.flush()
        })?;
        let produced = produce(Relay { full, empty });
        writing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(produced)
    })
}

#[test]
fn the_error_of_the_sink_stops_the_producer_and_is_the_one_returned() {
    let endless = |relay: Relay| loop {
        relay.hand_over(&mut vec![0; 3])?;
    };
    assert_eq!(to::<()>(&mut [0; 10][..], endless).unwrap_err().kind(), io::ErrorKind::WriteZero);
}
