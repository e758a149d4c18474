"""A wider real SYCL program: copies, device timers, threads and oneMKL.

It prints only what is the same in each run, and fails when a step does. oneMKL's FFT is left out:
it needs an OpenCL driver for the GPU, which the rig lacks.
"""

from concurrent.futures import ThreadPoolExecutor

import dpctl
import dpnp
import numpy

GPU = "level_zero:gpu"
THREADS = 4
LAUNCHES_PER_THREAD = 200

queue = dpctl.SyclQueue(GPU, property="enable_profiling")
matrix = dpnp.ones((256, 256), dtype="f4", sycl_queue=queue)


def round_trip() -> object:
    return dpnp.asnumpy(dpnp.asarray(numpy.arange(5, dtype="f4"), sycl_queue=queue))


def timer() -> object:
    """Whether the program's own device timestamps advance."""
    sycl_timer = dpctl.SyclTimer()
    with sycl_timer(queue):
        dpnp.sin(matrix)
    return sycl_timer.dt.device_dt > 0


def launch_many() -> object:
    values = dpnp.ones(4096, dtype="f4", sycl_queue=dpctl.SyclQueue(GPU))
    for _ in range(LAUNCHES_PER_THREAD):
        values = values + 1
    values.sycl_queue.wait()
    return values.shape


def threads() -> object:
    with ThreadPoolExecutor(THREADS) as pool:
        tasks = [pool.submit(launch_many) for _ in range(THREADS)]
    return [task.result() for task in tasks]


def sort() -> object:
    return dpnp.sort(matrix).shape


def matmul() -> object:
    return (matrix @ matrix).shape


def random() -> object:
    return dpnp.random.rand(1000).shape


for step in (round_trip, timer, threads, sort, matmul, random):
    result = step()
    queue.wait()
    print("ok", step.__name__, result, flush=True)
