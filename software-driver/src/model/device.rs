//! The devices, their tiles and their engines.

use crate::model::objects::{Handle, Objects};
use crate::refusal::{Outcome, require};

/// The number of tiles of each root device.
const TILES: [u32; 2] = [0, 2];
pub const MAX_GROUP_SIZE: u32 = 1024;
pub const SUBGROUP_SIZE: u32 = 16;
pub const MAX_ALLOCATION_BYTES: usize = 4 << 30;

pub struct EngineGroup {
    pub name: &'static str,
    pub computes: bool,
    pub engines: u32,
}

/// The engine groups of each device and tile, by ordinal.
pub const ENGINE_GROUPS: [EngineGroup; 2] = [
    EngineGroup { name: "compute", computes: true, engines: 4 },
    EngineGroup { name: "copy", computes: false, engines: 2 },
];

/// A root device or one of its tiles.
#[derive(Clone, Copy, PartialEq)]
pub struct Place {
    pub device: u32,
    pub tile: Option<u32>,
}

pub struct Device {
    pub place: Place,
    pub tiles: Vec<Handle<Device>>,
}

#[derive(Clone, Copy)]
pub struct Engine {
    pub place: Place,
    pub ordinal: u32,
    pub index: u32,
}

impl Engine {
    pub fn new(place: Place, ordinal: u32, index: u32) -> Outcome<Self> {
        let exists = ENGINE_GROUPS.get(ordinal as usize).is_some_and(|group| index < group.engines);
        require(exists, "no engine has this ordinal and index")?;
        Ok(Self { place, ordinal, index })
    }

    pub fn group(&self) -> &'static EngineGroup {
        &ENGINE_GROUPS[self.ordinal as usize]
    }

    /// Whether it can run a list that was made for the other.
    pub fn runs_lists_of(&self, other: &Self) -> bool {
        self.place.device == other.place.device && self.ordinal == other.ordinal
    }
}

/// Makes the devices and returns the root ones.
pub fn create_all(objects: &mut Objects) -> Vec<Handle<Device>> {
    let mut create = |device, tile, tiles| objects.insert(Device { place: Place { device, tile }, tiles });
    let roots = (0..).zip(TILES).map(|(device, count)| {
        let tiles = (0..count).map(|tile| create(device, Some(tile), Vec::new())).collect();
        create(device, None, tiles)
    });
    roots.collect()
}
