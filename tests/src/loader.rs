//! The real Level Zero loaders that the tests go through.

use crate::cache;
use std::path::PathBuf;

/// A packaged loader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loader {
    /// Debian 12's.
    V1_8,
    /// conda-forge's 1.9.9.
    V1_9,
    /// conda-forge's 1.21.2.
    V1_21,
    /// conda-forge's 1.29.0.
    V1_29,
    /// conda-forge's 1.33.1.
    V1_33,
    /// Debian sid's, which matches the headers. It runs only on the rig.
    Sid,
}

impl Loader {
    /// The loaders that run outside the rig, oldest first.
    pub const ON_HOST: [Self; 5] = [Self::V1_8, Self::V1_9, Self::V1_21, Self::V1_29, Self::V1_33];

    /// The newest loader.
    pub const NEWEST: Self = Self::V1_33;

    /// The folder of the loader and of its own validation and tracing layers.
    pub fn folder(self) -> PathBuf {
        cache::file(match self {
            Self::V1_8 => "debian-loader/lib",
            Self::V1_9 => "conda-loaders/1.9.9/lib",
            Self::V1_21 => "conda-loaders/1.21.2/lib",
            Self::V1_29 => "conda-loaders/1.29.0/lib",
            Self::V1_33 => "conda-loaders/1.33.1/lib",
            Self::Sid => "sid/lib",
        })
    }

    /// The loader's shared object.
    pub fn library(self) -> PathBuf {
        self.folder().join("libze_loader.so.1")
    }
}
