"""The tracers from packages. Each is a library that is preloaded, and that the programs' harness starts."""

import json
import re
import subprocess
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path

from . import building, completeness
from .building import CACHE, REPOSITORY, SOURCES
from .cases import Variant

PTI, LTTNG = CACHE / "pti", CACHE / "lttng"
# LTTng and tracing-chrome have an event for the start of a call, and one for its end.
EVENTS_OF_A_CALL = 2


def prefix(variant: Variant) -> tuple[str | Path, ...]:
    """Builds a baseline, and returns the words that go before the program's."""
    session: tuple[Path, ...] = ()
    if variant is Variant.PTI:
        library = building.preload("pti", "-lpti_view")
    elif variant is Variant.LTTNG:
        library = building.preload("lttng", "-llttng-ust")
        session = (SOURCES / "lttng-session", LTTNG)
    else:
        library = building.release("zetrace-bench-tracing-chrome") / "libzetrace_bench_tracing_chrome.so"
    return (*session, "env", f"LD_PRELOAD={library}")


def versions() -> Iterator[str]:
    building.setup("pti", "lttng")
    yield f"PTI {next(PTI.glob('lib/*/site-packages/intel_pti-*')).stem.partition('-')[2]}"
    packages = dict(name.split("_")[:2] for name in (LTTNG / "versions.txt").read_text().split())
    yield f"LTTng-UST {packages['liblttng-ust1']}"
    crates = tomllib.loads((REPOSITORY / "Cargo.lock").read_text())["package"]
    yield from (
        f"{crate['name']} {crate['version']}" for crate in crates if crate["name"] == "tracing-chrome"
    )


def faults(variant: Variant, program: Mapping[str, float], folder: Path) -> Iterator[str]:
    """`program` is what the program printed. A baseline need only record the calls that are measured."""
    if variant is Variant.PTI:
        counts = json.loads((folder / "pti.json").read_text())
        calls = counts["calls"]
        if counts["launches"] < completeness.launches_of(program):
            yield f"{counts['launches']} commands timed, for {program['launches']} launches"
    elif variant is Variant.LTTNG:
        calls = _lttng_events(folder / "lttng-trace") // EVENTS_OF_A_CALL
    else:
        calls = completeness.lines_with('"name":"ze', folder) // EVENTS_OF_A_CALL
    if calls < program["measured_calls"]:
        yield f"{calls} calls recorded of {program['measured_calls']}"


def _lttng_events(trace: Path) -> int:
    count = (LTTNG / "babeltrace2", trace, "--component", "sink.utils.counter", "--params", "step=+0")
    found = re.search(r"(\d+) Event message", subprocess.check_output(count, text=True))
    return int(found[1]) if found else 0
