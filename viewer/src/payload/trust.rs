//! Whether only this user and the administrator can change a folder. The code in it runs in each of the
//! user's processes, so anyone who can write there, or rename a folder above it, could act as the user.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Result, ensure};
use nix::sys::stat::Mode;
use nix::unistd::{Gid, Group, Uid, User};

/// `folder` must be free of links.
pub fn check(folder: &Path) -> Result<()> {
    check_above(folder)?;
    ensure!(!others_can_write(&folder.metadata()?), "other users can write to {folder:?}");
    Ok(())
}

/// The same for a path on the way to our files, which may be a sticky folder.
pub fn check_above(path: &Path) -> Result<()> {
    for above in path.ancestors() {
        let metadata = above.metadata()?;
        // In a sticky folder such as /tmp, others can add entries but cannot replace ours.
        let sticky = metadata.is_dir() && mode(&metadata).contains(Mode::S_ISVTX);
        ensure!(has_trusted_owner(&metadata), "{above:?} belongs to another user");
        ensure!(sticky || !others_can_write(&metadata), "other users can write to {above:?}");
    }
    Ok(())
}

pub fn is_private(file: &Metadata) -> bool {
    has_trusted_owner(file) && !others_can_write(file)
}

fn mode(metadata: &Metadata) -> Mode {
    Mode::from_bits_truncate(metadata.mode())
}

fn has_trusted_owner(metadata: &Metadata) -> bool {
    let owner = Uid::from_raw(metadata.uid());
    // In a user namespace the administrator has another number, but still owns the root folder.
    owner == Uid::effective()
        || owner.is_root()
        || Path::new("/").metadata().is_ok_and(|root| root.uid() == metadata.uid())
}

fn others_can_write(metadata: &Metadata) -> bool {
    let mode = mode(metadata);
    mode.contains(Mode::S_IWOTH)
        || mode.contains(Mode::S_IWGRP) && !is_own_group(Gid::from_raw(metadata.gid()))
}

/// Many systems give each user a group of the same name, and a umask that lets that group write.
fn is_own_group(group: Gid) -> bool {
    let (Ok(Some(user)), Ok(Some(group))) = (User::from_uid(Uid::effective()), Group::from_gid(group)) else {
        return false;
    };
    group.name == user.name && group.mem.iter().all(|member| *member == user.name)
}
