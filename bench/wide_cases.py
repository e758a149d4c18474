"""The inputs that are large in one direction each. Data only."""

from collections.abc import Callable
from dataclasses import dataclass

from .cases import ECHO, PAIR, SPIRV, Case, Mode, Module

GROWTH = 10
# Intel's compiler takes minutes for all the kernels in one module.
MODULES_OF_KERNELS = 10


@dataclass(frozen=True)
class Wide:
    shape: str
    # With a place for the size.
    about: str
    size: int
    modules: Callable[[int], tuple[Module, ...]] = lambda _size: (SPIRV,)

    def case(self, size: int, changed: bool = False) -> Case:
        name, about = f"wide-{self.shape}", self.about.format(f"{size:,}")
        if self.shape == ECHO:
            # The echo driver refuses the layer's own calls, and checks that no argument is changed.
            environment = (("ZETRACE_DEVICE", "0"), ("CALLS_OF_EACH_FUNCTION", str(size)))
            return Case(name, about, ECHO, (), (), PAIR, Mode.WIDE, 3, environment)
        arguments = (self.shape, size, "changed" if changed else "unchanged", *self.modules(size))
        return Case(name, about, "wide", arguments, (), PAIR, Mode.WIDE, 3)


def modules_of_kernels(count: int) -> tuple[Module, ...]:
    share = count // MODULES_OF_KERNELS
    return tuple(Module(kernels=range(first, first + share)) for first in range(0, count, share))


SHAPES = (
    Wide(ECHO, "{} calls of every function", 500),
    Wide("chains", "50,000 calls with a `pNext` chain of {}", 30),
    Wide("waits", "500 launches that each wait for {} others", 1_000),
    Wide("allocations", "{} live allocations, each given to a launch", 100_000),
    Wide("events", "{} live events, each signalled and awaited", 100_000),
    Wide(
        "kernels",
        "{} kernels with C++ names and debug information, in 10 modules",
        10_000,
        modules_of_kernels,
    ),
    Wide("modules", "{} live modules", 10_000),
    Wide("module", "{} MB of SPIR-V, and of native code", 100, lambda size: (Module(megabytes=size),)),
    Wide("lists", "{} regular lists, executed 3 times", 10_000),
    Wide("long-list", "a list of {} launches, executed 3 times", 100_000),
    Wide("immediate-lists", "{} immediate lists, used in turn", 500),
    # Immediate commands are lent at most 32,768 events at once.
    Wide("backlog", "{} launches held back by one event", 30_000),
    Wide("threads", "{} threads of 1,000 launches", 64),
    Wide("brief-threads", "{} threads of one launch, one after another", 10_000),
)
WIDE = {wide.case(wide.size): wide for wide in SHAPES}
