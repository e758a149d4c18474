//! `y = a * x + y` in chunks, on immediate lists: one engine uploads, one computes, one downloads.

use std::{ptr, slice};

use anyhow::{Result, ensure};

use crate::device::{COMPUTE, COPY_ONLY, Context, Device, FOREVER, groups};
use crate::loader::call;

const MODULE: &str = "_Z4axpyfPKfPf float float* float* does=axpy ns=50000 group_ns=1500";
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

    for (index, &[mut uploaded, mut computed, downloaded]) in events.iter().enumerate() {
        let chunk = chunk_of(index);
        // SAFETY: the chunk lies in the allocation, and no command uses it yet.
        let values = unsafe { slice::from_raw_parts_mut(chunk.cast::<f32>(), CHUNK_VALUES) };
        values.iter_mut().zip(inputs(index)).for_each(|(value, x)| *value = x);
        let [x, y] = [xs, ys].map(|buffers| buffers.wrapping_byte_add(index % SLOTS * CHUNK_BYTES));
        let (pattern, pattern_bytes) = (ptr::from_ref(&Y).cast(), size_of::<f32>());
        // The slot is free once the chunk that had it before is back on the host.
        let mut freed: Vec<_> =
            index.checked_sub(SLOTS).map(|earlier| events[earlier][2]).into_iter().collect();
        let (count, freed) = (freed.len() as u32, freed.as_mut_ptr());
        let (none, grid) = (ptr::null_mut(), &groups(CHUNK_VALUES));

        call!(loader, zeCommandListAppendMemoryCopy(upload, x, chunk, CHUNK_BYTES, uploaded, count, freed))?;
        call!(
            loader,
            zeCommandListAppendMemoryFill(
                compute,
                y,
                pattern,
                pattern_bytes,
                CHUNK_BYTES,
                none,
                count,
                freed
            )
        )?;
        call!(loader, zeCommandListAppendBarrier(compute, none, 0, ptr::null_mut()))?;
        scope.set_argument(axpy, 1, x)?;
        scope.set_argument(axpy, 2, y)?;
        call!(loader, zeCommandListAppendLaunchKernel(compute, axpy, grid, computed, 1, &mut uploaded))?;
        call!(
            loader,
            zeCommandListAppendMemoryCopy(download, chunk, y, CHUNK_BYTES, downloaded, 1, &mut computed)
        )?;
    }
    for (index, &[.., downloaded]) in events.iter().enumerate() {
        call!(loader, zeEventHostSynchronize(downloaded, FOREVER))?;
        // SAFETY: the chunk lies in the allocation, and its download has finished.
        let values = unsafe { slice::from_raw_parts(chunk_of(index).cast::<f32>(), CHUNK_VALUES) };
        let is_right = inputs(index).zip(values).all(|(x, &y)| y == A * x + Y);
        ensure!(is_right, "axpy gave a wrong result in chunk {index}");
    }
    scope.destroy_all()?;
    Ok(CHUNKS * CHUNK_VALUES)
}

fn inputs(chunk: usize) -> impl Iterator<Item = f32> {
    (chunk * CHUNK_VALUES..).map(|index| index as f32)
}
