//! An output buffer that is filled a piece at a time and written out in large pieces.

use std::io::{self, Write};

/// Small enough to stay in a core's cache.
const SPILL_BYTES: usize = 256 << 10;

pub(crate) struct Spool<W> {
    pub buffer: Vec<u8>,
    sink: W,
}

impl<W: Write> Spool<W> {
    pub fn new(sink: W) -> Self {
        Self { buffer: Vec::with_capacity(2 * SPILL_BYTES), sink }
    }

    /// Call it between entries.
    #[inline]
    pub fn spill_if_full(&mut self) -> io::Result<()> {
        if self.buffer.len() >= SPILL_BYTES {
            self.sink.write_all(&self.buffer)?;
            self.buffer.clear();
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.sink.write_all(&self.buffer)?;
        self.sink.flush()
    }
}
