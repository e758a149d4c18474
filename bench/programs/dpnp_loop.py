"""A real SYCL program: one small kernel after another. Prints its figures as the C programs do."""

import json
import sys
import time

import dpctl
import dpnp

BATCH = 100
WARM_UP_BATCHES = 5
ELEMENTS = 1024

queue = dpctl.SyclQueue("level_zero:gpu", property="in_order")
left, right = (dpnp.ones(ELEMENTS, dtype="f4", sycl_queue=queue) for _ in range(2))


def run(batches: int) -> None:
    for _ in range(batches):
        for _ in range(BATCH // 2):
            dpnp.sin(left + right)
        queue.wait()


batches = int(sys.argv[2]) // BATCH
run(WARM_UP_BATCHES)
wall, cpu = time.monotonic_ns(), time.process_time_ns()
run(batches)
wall, cpu = time.monotonic_ns() - wall, time.process_time_ns() - cpu
timed = batches * BATCH
# SYCL decides the number of calls, and adds commands of its own.
least = timed + WARM_UP_BATCHES * BATCH
print(json.dumps({"least_launches": least, "wall_ns": wall / timed, "cpu_ns": cpu / timed}))
