//! `--self-profile`: where this command's own time goes, as a Chrome trace of its `tracing` spans.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use nix::sys::signal::{SigSet, SigmaskHow};
use tracing_chrome::{ChromeLayerBuilder, FlushGuard};
use tracing_subscriber::layer::SubscriberExt;

/// The file is complete when the result is dropped.
pub fn start(path: &Path) -> Result<FlushGuard> {
    crate::recordings::ensure_spared(path, "the profile")?;
    let file = File::create(path).with_context(|| format!("cannot write {path:?}"))?;
    // The writer's thread inherits the mask, and must not take the signals that `run` passes on.
    let mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
    let (layer, guard) = ChromeLayerBuilder::new().writer(file).include_args(true).build();
    mask.thread_set_mask()?;
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(layer))?;
    Ok(guard)
}
