//! Command queues and their fences.

use level_zero_sys::*;

use crate::abi::pointers::{In, Out};
use crate::abi::process::now_ns;
use crate::call::Locked;
use crate::model::Context;
use crate::model::device::{Device, Engine};
use crate::model::event::{Fence, Signal};
use crate::model::list::{List, Queue};
use crate::model::objects::Handle;
use crate::refusal::Outcome;

/// Makes a queue whose stream has no owner yet.
pub fn open(
    driver: &mut Locked,
    context: Handle<Context>,
    device: Handle<Device>,
    desc: ze_command_queue_desc_t,
) -> Outcome<Queue> {
    driver.objects.get(context)?;
    let engine = Engine::new(driver.objects.get(device)?.place, desc.ordinal, desc.index)?;
    let stream = driver.streams.open(engine, 0);
    Ok(Queue { stream, engine, flags: desc.flags, mode: desc.mode, priority: desc.priority })
}

pub fn create(
    driver: &mut Locked,
    context: Handle<Context>,
    device: Handle<Device>,
    desc: In<ze_command_queue_desc_t>,
    out: Out<Handle<Queue>>,
) -> Outcome {
    out.set_with(|| {
        let queue = open(driver, context, device, desc.get()?)?;
        let handle = driver.objects.insert_child(context, queue)?;
        driver.streams.get_mut(queue.stream).owner = handle.raw();
        Ok(handle)
    })
}

pub fn destroy(driver: &mut Locked, queue: Handle<Queue>) -> Outcome {
    let queue = driver.destroy(queue)?;
    driver.streams.close(queue.stream);
    Ok(())
}

pub fn execute(
    driver: &mut Locked,
    queue: Handle<Queue>,
    count: u32,
    lists: In<Handle<List>>,
    fence: Handle<Fence>,
) -> Outcome {
    let queue = *driver.objects.get(queue)?;
    let fence = fence.optional().map(|fence| driver.objects.get(fence)).transpose()?;
    let signal = fence.map(|fence| fence.signal.clone());
    driver.submit_lists(queue, &lists.list(count as usize)?, signal)
}

pub fn synchronize(driver: &mut Locked, queue: Handle<Queue>, timeout_ns: u64) -> Outcome {
    let stream = driver.objects.get(queue)?.stream;
    driver.synchronize(&[stream], timeout_ns)
}

pub fn ordinal(driver: &mut Locked, queue: Handle<Queue>, out: Out<u32>) -> Outcome {
    out.set(driver.objects.get(queue)?.engine.ordinal)
}

pub fn index(driver: &mut Locked, queue: Handle<Queue>, out: Out<u32>) -> Outcome {
    out.set(driver.objects.get(queue)?.engine.index)
}

pub fn flags(driver: &mut Locked, queue: Handle<Queue>, out: Out<u32>) -> Outcome {
    out.set(driver.objects.get(queue)?.flags)
}

pub fn mode(driver: &mut Locked, queue: Handle<Queue>, out: Out<u32>) -> Outcome {
    out.set(driver.objects.get(queue)?.mode)
}

pub fn priority(driver: &mut Locked, queue: Handle<Queue>, out: Out<u32>) -> Outcome {
    out.set(driver.objects.get(queue)?.priority)
}

pub fn create_fence(
    driver: &mut Locked,
    queue: Handle<Queue>,
    desc: In<ze_fence_desc_t>,
    out: Out<Handle<Fence>>,
) -> Outcome {
    let signal = Signal::flag();
    if desc.get()?.flags & ZE_FENCE_FLAG_SIGNALED != 0 {
        signal.state().set_by_host(now_ns());
    }
    out.set_with(|| driver.objects.insert_child(queue, Fence { signal }))
}

pub fn destroy_fence(driver: &mut Locked, fence: Handle<Fence>) -> Outcome {
    driver.destroy(fence).map(drop)
}

pub fn wait_for_fence(driver: &mut Locked, fence: Handle<Fence>, timeout_ns: u64) -> Outcome {
    let wait = driver.objects.get(fence)?.signal.wait();
    driver.wait(timeout_ns, |_| wait.has_ended())
}

pub fn fence_status(driver: &mut Locked, fence: Handle<Fence>) -> Outcome {
    wait_for_fence(driver, fence, 0)
}

pub fn reset_fence(driver: &mut Locked, fence: Handle<Fence>) -> Outcome {
    driver.objects.get(fence).map(|fence| fence.signal.state().reset(false))
}
