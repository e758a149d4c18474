"""A SYCL program that does the same work in three phases, and pauses for all but the second."""

import dpnp
import zetrace


def work(values: dpnp.ndarray, rounds: int) -> None:
    for _ in range(rounds):
        dpnp.sin(values)
    values.sycl_queue.wait()


zetrace.pause()
data = dpnp.arange(1024, dtype="f4")
work(data, 50)
zetrace.resume()
with zetrace.marked("shown"):
    work(data, 70)
zetrace.pause()
work(data, 50)
