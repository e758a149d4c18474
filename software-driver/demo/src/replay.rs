//! A solver's loop: one step is recorded for each tile, then executed again and again.

use std::ptr::null_mut;
use std::slice;

use anyhow::{Result, ensure};
use level_zero_sys::*;

use crate::device::{COMPUTE, Context, Device, FOREVER, Scope, groups};
use crate::loader::call;

const MODULE: &str = "
_ZN6solver5sweepEPj uint* does=increment ns=40000 group_ns=4000 private=64
_ZN6solver5relaxEPj uint* does=increment ns=20000 group_ns=2000 local=4096
";
const KERNELS: [&CStr; 2] = [c"_ZN6solver5sweepEPj", c"_ZN6solver5relaxEPj"];
const STEPS: usize = 10;
const CELLS: usize = 16 << 10;
const BYTES: usize = CELLS * size_of::<u32>();

struct Tile<'a> {
    scope: Scope<'a>,
    queue: ze_command_queue_handle_t,
    fence: ze_fence_handle_t,
    step: ze_command_list_handle_t,
    /// Where each step leaves a copy of the cells.
    result: *mut c_void,
}

/// Returns how many steps it ran.
pub fn run(context: &Context, device: Device) -> Result<usize> {
    let loader = context.loader;
    let mut tiles: Vec<_> =
        context.tiles(device)?.into_iter().map(|tile| record(context.scope(tile))).collect::<Result<_>>()?;
    ensure!(!tiles.is_empty(), "the second device has no tiles");
    for _ in 0..STEPS {
        for tile in &mut tiles {
            call!(loader, zeCommandQueueExecuteCommandLists(tile.queue, 1, &mut tile.step, tile.fence))?;
        }
        for tile in &tiles {
            call!(loader, zeFenceHostSynchronize(tile.fence, FOREVER))?;
            call!(loader, zeFenceReset(tile.fence))?;
        }
    }
    for tile in tiles {
        // SAFETY: the allocation has so many cells, and the last step has finished.
        let cells = unsafe { slice::from_raw_parts(tile.result.cast::<u32>(), CELLS) };
        ensure!(
            cells.iter().all(|&cell| cell as usize == STEPS * KERNELS.len()),
            "the solver's result is wrong"
        );
        tile.scope.destroy_all()?;
    }
    Ok(STEPS)
}

fn record(mut scope: Scope) -> Result<Tile> {
    let (loader, none, no_waits) = (scope.loader, null_mut(), null_mut());
    let ordinal = scope.ordinal(COMPUTE)?;
    let (cells, result) = (scope.device_memory(BYTES)?, scope.host_memory(BYTES)?);
    let module = scope.module(MODULE)?;
    let queue = scope.queue(ordinal)?;
    let fence = scope.fence(queue)?;

    let (mut clear, zero) = (scope.list(ordinal)?, std::ptr::from_ref(&0_u8).cast());
    call!(loader, zeCommandListAppendMemoryFill(clear, cells, zero, 1, BYTES, none, 0, no_waits))?;
    call!(loader, zeCommandListAppendBarrier(clear, none, 0, no_waits))?;
    call!(loader, zeCommandListClose(clear))?;
    call!(loader, zeCommandQueueExecuteCommandLists(queue, 1, &mut clear, null_mut()))?;

    let step = scope.list(ordinal)?;
    for name in KERNELS {
        let kernel = scope.kernel(module, name)?;
        scope.set_argument(kernel, 0, cells)?;
        call!(loader, zeCommandListAppendLaunchKernel(step, kernel, &groups(CELLS), none, 0, no_waits))?;
        call!(loader, zeCommandListAppendBarrier(step, none, 0, no_waits))?;
    }
    call!(loader, zeCommandListAppendMemoryCopy(step, result, cells, BYTES, none, 0, no_waits))?;
    call!(loader, zeCommandListClose(step))?;
    Ok(Tile { scope, queue, fence, step, result })
}
