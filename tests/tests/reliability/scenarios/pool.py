"""usage: pool.py fork|spawn|forkserver

Three workers each make as many calls as their number says, and so does the parent before and after.
"""

import ctypes
import multiprocessing
import sys


def call(caller: int, first: int = 0) -> None:
    loader = ctypes.CDLL("libze_loader.so.1")
    assert loader.zeInit(0) == 0
    for number in range(first, first + caller):
        assert loader.zeKernelSetGroupSize(None, caller, number, 0) == 0


if __name__ == "__main__":
    call(4)
    multiprocessing.set_start_method(sys.argv[1])
    workers = [multiprocessing.Process(target=call, args=(caller,)) for caller in (1, 2, 3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
        assert worker.exitcode == 0
    call(4, first=4)
