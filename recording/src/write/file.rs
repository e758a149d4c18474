//! The file under a recorder: blocks are only ever appended, and never through a descriptor that is not ours.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use zerocopy::IntoBytes;

use super::slot::{self, Slot};
use super::unmapped::UnmappedSlot;
use crate::Room;
use crate::block::{BlockHead, FileHead, SLOT_ALIGNMENT, SLOT_BYTES, kind};

/// A program that has closed its standard streams expects its next files to get those numbers.
const FIRST_PRIVATE_DESCRIPTOR: i32 = 3;
/// A program that closes ours is not given this number again soon. A higher one would make the kernel grow its
/// table, which takes milliseconds.
const PREFERRED_DESCRIPTOR: i32 = 56;
/// Room for so many slots is allocated at the start, since a call from a signal handler must not allocate.
pub(super) const EXPECTED_SLOTS: usize = 1024;
/// A file is worth writing again without its slots while they are more than one part in so many.
const COMPACTION_RATIO: u64 = 4;

/// Whoever can write the file can pause the process, so only its owner can, whatever the umask.
const MODE: u32 = 0o644;

pub(super) struct BlockFile {
    path: PathBuf,
    /// Never closed unchecked: the program may have closed it and been given the number again.
    file: ManuallyDrop<File>,
    identity: (u64, u64),
    len: u64,
    room: Room,
    slot_blocks: Vec<Range<u64>>,
    unmapped: Vec<UnmappedSlot>,
    block: Vec<u8>,
}

impl BlockFile {
    /// Creates the file. It fails if the name is taken, by a symbolic link too.
    pub fn create(path: &Path) -> io::Result<Self> {
        Self::adopt(path, File::options().read(true).write(true).create_new(true).mode(MODE).open(path)?, 0)
    }

    fn adopt(path: &Path, file: File, len: u64) -> io::Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            identity: identity(&file.metadata()?),
            file: above_standard_streams(&file)?,
            len,
            room: Room::default(),
            slot_blocks: Vec::with_capacity(EXPECTED_SLOTS),
            unmapped: Vec::new(),
            block: Vec::with_capacity(SLOT_BYTES + SLOT_BYTES / 2),
        })
    }

    /// Writes the file's head, at the start and again when recording stops early.
    pub fn write_head(&mut self, stop_reason: &str) -> io::Result<()> {
        let head = FileHead::new(stop_reason);
        let head_len = size_of::<FileHead>() as u64;
        self.check_descriptor()?;
        self.room.claim(&self.file, 0, head_len)?;
        self.len = self.len.max(head_len);
        self.file.write_all_at(head.as_bytes(), 0)
    }

    pub fn append(&mut self, kind: u32, payload: &[u8]) -> io::Result<()> {
        self.block.clear();
        self.block.extend(BlockHead::new(kind, payload.len(), crc32fast::hash(payload)).as_bytes());
        self.block.extend(payload);
        self.prepare(self.block.len() as u64)?;
        self.file.write_all_at(&self.block, self.len)?;
        self.len += self.block.len() as u64;
        Ok(())
    }

    /// Appends a block of `bytes` in all whose payload is zeros, and returns where that starts.
    pub fn append_empty(&mut self, kind: u32, bytes: u64) -> io::Result<u64> {
        self.prepare(bytes)?;
        let payload_start = self.len + size_of::<BlockHead>() as u64;
        self.file.set_len(self.len + bytes)?;
        let head = BlockHead::new(kind, bytes as usize - size_of::<BlockHead>(), 0);
        self.file.write_all_at(head.as_bytes(), self.len)?;
        self.len += bytes;
        Ok(payload_start)
    }

    /// Writes inside a block from [`Self::append_empty`].
    pub fn write_at(&mut self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.prepare(0)?;
        self.file.write_all_at(bytes, offset)
    }

    /// A second descriptor, for a moment.
    pub fn duplicate(&mut self) -> io::Result<File> {
        self.prepare(0)?;
        above_standard_streams(&self.file).map(ManuallyDrop::into_inner)
    }

    pub fn append_slots(&mut self, count: usize, mut take: impl FnMut(Slot)) -> io::Result<()> {
        let payload_start = self.len + size_of::<BlockHead>() as u64;
        let first_slot = payload_start.next_multiple_of(SLOT_ALIGNMENT);
        let block = self.len..first_slot + (count * SLOT_BYTES) as u64;
        self.prepare(block.end - block.start)?;
        // With the space reserved, a full disk is an error here and not SIGBUS in the program.
        // SAFETY: takes only integers.
        let error = unsafe {
            libc::posix_fallocate(self.file.as_raw_fd(), block.start as i64, (block.end - block.start) as i64)
        };
        match error {
            0 => {}
            libc::EINVAL | libc::EOPNOTSUPP | libc::ENOSYS => {
                self.block.clear();
                self.block.resize(SLOT_BYTES, 0);
                let mut slots = (first_slot..block.end).step_by(SLOT_BYTES);
                slots.try_for_each(|offset| self.file.write_all_at(&self.block, offset))?;
            }
            _ => return Err(io::Error::from_raw_os_error(error)),
        }
        let head = BlockHead::new(kind::SLOTS, (block.end - payload_start) as usize, 0);
        self.file.write_all_at(head.as_bytes(), block.start)?;
        self.len = block.end;
        self.slot_blocks.push(block);
        // SAFETY: this process made the file, and only the slots' owners write this range.
        let mapping = unsafe {
            memmap2::MmapOptions::new().offset(first_slot).len(count * SLOT_BYTES).map_mut(&*self.file)
        };
        let is_mapped = mapping.is_ok();
        let memory = slot::leak(mapping.or_else(|_| memmap2::MmapMut::map_anon(count * SLOT_BYTES))?);
        for (slot, offset) in Slot::split(memory).zip((first_slot..).step_by(SLOT_BYTES)) {
            self.unmapped.extend((!is_mapped).then(|| UnmappedSlot::new(&slot, offset)));
            take(slot);
        }
        Ok(())
    }

    /// Whether some slots reach the file only through [`Self::save_unmapped`].
    pub fn has_unmapped(&self) -> bool {
        !self.unmapped.is_empty()
    }

    /// # Safety
    /// No slot is freed meanwhile.
    pub unsafe fn save_unmapped(&mut self) -> io::Result<()> {
        self.prepare(0)?;
        // SAFETY: the caller's promise.
        self.unmapped.iter_mut().try_for_each(|slot| unsafe { slot.save(&self.file) })
    }

    /// Replaces the file with a copy that lacks the slots, all of which must be free. Says whether it did.
    pub fn drop_slots(&mut self) -> io::Result<bool> {
        let slot_bytes: u64 = self.slot_blocks.iter().map(|block| block.end - block.start).sum();
        if slot_bytes * COMPACTION_RATIO < self.len {
            return Ok(false);
        }
        self.prepare(0)?;
        let mut copy = tempfile::Builder::new()
            .permissions(self.file.metadata()?.permissions())
            .tempfile_in(self.path.parent().unwrap_or(Path::new(".")))?;
        self.room.claim(copy.as_file(), 0, self.len - slot_bytes)?;
        let mut start = 0;
        for skipped in self.slot_blocks.iter().cloned().chain(std::iter::once(self.len..self.len)) {
            self.file.seek(SeekFrom::Start(start))?;
            io::copy(&mut (&*self.file).take(skipped.start - start), copy.as_file_mut())?;
            start = skipped.end;
        }
        copy.flush()?;
        let compact = Self::adopt(&self.path, copy.persist(&self.path)?, self.len - slot_bytes)?;
        drop(ManuallyDrop::into_inner(std::mem::replace(self, compact).file));
        Ok(true)
    }

    /// Checks that the descriptor is still this file, and that the file may grow by `more`.
    fn prepare(&mut self, more: u64) -> io::Result<()> {
        self.check_descriptor()?;
        self.room.claim(&self.file, self.len, more)
    }

    fn check_descriptor(&mut self) -> io::Result<()> {
        let metadata = match self.file.metadata() {
            Ok(metadata) if identity(&metadata) == self.identity => metadata,
            _ => self.reopen()?,
        };
        if metadata.nlink() == 0 {
            return Err(io::Error::new(io::ErrorKind::NotFound, "the file was removed"));
        }
        Ok(())
    }

    fn reopen(&mut self) -> io::Result<Metadata> {
        let file = File::options().read(true).write(true).custom_flags(libc::O_NOFOLLOW).open(&self.path)?;
        let metadata = file.metadata()?;
        if identity(&metadata) != self.identity {
            return Err(io::Error::other("the file was replaced"));
        }
        self.file = above_standard_streams(&file)?;
        Ok(metadata)
    }
}

fn identity(metadata: &Metadata) -> (u64, u64) {
    (metadata.dev(), metadata.ino())
}

fn above_standard_streams(file: &File) -> io::Result<ManuallyDrop<File>> {
    // SAFETY: takes only integers.
    let copy = |lowest: i32| unsafe { libc::fcntl(file.as_raw_fd(), libc::F_DUPFD_CLOEXEC, lowest) };
    match [PREFERRED_DESCRIPTOR, FIRST_PRIVATE_DESCRIPTOR].into_iter().map(copy).find(|&new| new != -1) {
        None => Err(io::Error::last_os_error()),
        // SAFETY: the descriptor is new, so nothing else owns it.
        Some(descriptor) => Ok(ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) })),
    }
}
