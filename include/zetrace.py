"""Marks ranges of a program in its zetrace recording, and pauses that recording.

In a program that is not traced, each function does nothing.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

_PUSH, _POP, _PAUSE, _RESUME = range(4)
_mark = getattr(ctypes.PyDLL(None), "zetrace_mark", lambda *_: None)


def push(name: str) -> None:
    """Open a range on the calling thread. Ranges nest."""
    _mark(_PUSH, name.encode(errors="replace"))


def pop() -> None:
    """Close the calling thread's innermost range."""
    _mark(_POP, None)


def pause() -> None:
    """Pause the recording of all threads. Pauses do not nest."""
    _mark(_PAUSE, None)


def resume() -> None:
    """End a pause, also that of ZETRACE_PAUSED=1 or of `zetrace ctl`."""
    _mark(_RESUME, None)


@contextmanager
def marked(name: str) -> Iterator[None]:
    """Mark a `with` block, or each call of a decorated function, as a range."""
    push(name)
    try:
        yield
    finally:
        pop()
