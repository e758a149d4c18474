"""A real SYCL program: one small kernel after another. Prints its figures as the C programs do.

usage: dpnp_loop.py plain KERNELS|turns

With `turns` it runs a few batches for each line of its input. An empty line says that it is ready.
"""

import gc
import json
import os
import statistics
import sys
import time
from pathlib import Path

import dpctl
import dpnp

# A timed batch is short, so that few are interrupted.
BATCH, TIMED_BATCH = 100, 32
WARM_UP_BATCHES = 20
BATCHES_OF_A_TURN = 5
ELEMENTS = 1024

queue = dpctl.SyclQueue("level_zero:gpu", property="in_order")
left, right = (dpnp.ones(ELEMENTS, dtype="f4", sycl_queue=queue) for _ in range(2))
launches = 0


def run_batch(kernels: int) -> float:
    """Returns the nanoseconds for each kernel."""
    global launches
    launches += kernels
    start = time.monotonic_ns()
    for _ in range(kernels // 2):
        dpnp.sin(left + right)
    queue.wait()
    return (time.monotonic_ns() - start) / kernels


def share_one_core() -> None:
    """SYCL's threads wake each other for every kernel, at a cost that depends on where each one is."""
    core = {max(os.sched_getaffinity(0))}
    for thread in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(thread.name), core)
        # A thread of this policy that wakes does not interrupt the one that runs.
        os.sched_setscheduler(int(thread.name), os.SCHED_BATCH, os.sched_param(0))


def take_turns() -> dict[str, float]:
    for _ in range(WARM_UP_BATCHES):
        run_batch(TIMED_BATCH)
    share_one_core()
    gc.disable()
    wall_ns: list[float] = []
    print(flush=True)
    start, earlier_launches = time.process_time_ns(), launches
    for _ in sys.stdin:
        # The first batch fills the caches again.
        run_batch(TIMED_BATCH)
        wall_ns += (run_batch(TIMED_BATCH) for _ in range(BATCHES_OF_A_TURN))
        print(flush=True)
    # This includes what a tracer's threads put off until after a turn.
    cpu_ns = (time.process_time_ns() - start) / (launches - earlier_launches)
    return {"wall_ns": statistics.median(wall_ns), "cpu_ns": cpu_ns}


figures = {}
if sys.argv[2] == "turns":
    figures = take_turns()
else:
    for _ in range(int(sys.argv[2]) // BATCH):
        run_batch(BATCH)
# SYCL decides the number of calls, and adds commands of its own.
print(json.dumps({"least_launches": launches} | figures))
