//! `y = a * x + y` in chunks, on immediate lists: one engine uploads, one computes, one downloads.

use std::ptr::null_mut;
use std::slice;

use anyhow::{Result, ensure};

use crate::device::{COMPUTE, COPY_ONLY, Context, Device, FOREVER, groups};
use crate::loader::call;

const MODULE: &str = "_Z4axpyfPKfPf float float* float* does=axpy ns=30000 group_ns=1000";
const CHUNKS: usize = 12;
const CHUNK_VALUES: usize = 64 << 10;
const CHUNK_BYTES: usize = CHUNK_VALUES * size_of::<f32>();
/// Chunks take turns in so many device buffers.
const SLOTS: usize = 3;
const A: f32 = 2.0;
const Y: f32 = 0.5;

/// Returns how many values it computed.
pub fn run(context: &Context, device: Device) -> Result<usize> {
    let (loader, mut scope) = (context.loader, context.scope(device));
    let (compute_group, copy_group) = (scope.ordinal(COMPUTE)?, scope.ordinal(COPY_ONLY)?);
    let module = scope.module(MODULE)?;
    let axpy = scope.kernel(module, c"_Z4axpyfPKfPf")?;
    scope.set_argument(axpy, 0, A)?;
    let host = scope.host_memory(CHUNKS * CHUNK_BYTES)?;
    let (xs, ys) = (scope.device_memory(SLOTS * CHUNK_BYTES)?, scope.device_memory(SLOTS * CHUNK_BYTES)?);
    let pool = scope.event_pool(3 * CHUNKS as u32)?;
    let events: Vec<_> =
        (0..3 * CHUNKS as u32).map(|index| scope.event(pool, index)).collect::<Result<_>>()?;
    let events: &[[_; 3]] = events.as_chunks().0;
    let upload = scope.immediate_list(copy_group, 0)?;
    let compute = scope.immediate_list(compute_group, 0)?;
    let download = scope.immediate_list(copy_group, 1)?;
    let chunk_of = |index: usize| host.wrapping_byte_add(index * CHUNK_BYTES);

    for index in 0..CHUNKS + SLOTS {
        if let Some(finished) = index.checked_sub(SLOTS) {
            call!(loader, zeEventHostSynchronize(events[finished][2], FOREVER))?;
            // SAFETY: the chunk lies in the allocation, and its download has finished.
            let values = unsafe { slice::from_raw_parts(chunk_of(finished).cast::<f32>(), CHUNK_VALUES) };
            let right = inputs(finished).zip(values).all(|(x, &y)| y == A * x + Y);
            ensure!(right, "axpy gave a wrong result in chunk {finished}");
        }
        let Some(&[mut uploaded, mut computed, downloaded]) = events.get(index) else { continue };
        let chunk = chunk_of(index);
        // SAFETY: the chunk lies in the allocation, and no command uses it yet.
        let values = unsafe { slice::from_raw_parts_mut(chunk.cast::<f32>(), CHUNK_VALUES) };
        values.iter_mut().zip(inputs(index)).for_each(|(value, x)| *value = x);
        let [x, y] = [xs, ys].map(|buffers| buffers.wrapping_byte_add(index % SLOTS * CHUNK_BYTES));
        let (none, no_waits, pattern) = (null_mut(), null_mut(), std::ptr::from_ref(&Y).cast());

        call!(loader, zeCommandListAppendMemoryCopy(upload, x, chunk, CHUNK_BYTES, uploaded, 0, no_waits))?;
        call!(
            loader,
            zeCommandListAppendMemoryFill(
                compute,
                y,
                pattern,
                size_of::<f32>(),
                CHUNK_BYTES,
                none,
                0,
                no_waits
            )
        )?;
        call!(loader, zeCommandListAppendBarrier(compute, none, 0, no_waits))?;
        scope.set_argument(axpy, 1, x)?;
        scope.set_argument(axpy, 2, y)?;
        call!(
            loader,
            zeCommandListAppendLaunchKernel(compute, axpy, &groups(CHUNK_VALUES), computed, 1, &mut uploaded)
        )?;
        call!(
            loader,
            zeCommandListAppendMemoryCopy(download, chunk, y, CHUNK_BYTES, downloaded, 1, &mut computed)
        )?;
    }
    scope.destroy_all()?;
    Ok(CHUNKS * CHUNK_VALUES)
}

fn inputs(chunk: usize) -> impl Iterator<Item = f32> {
    (chunk * CHUNK_VALUES..).map(|index| index as f32)
}
