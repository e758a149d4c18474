"""Times the layer and every command on an input and on a tenth of it, to show a cost that outgrows it."""

import csv
import json
import shutil
import statistics
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import completeness
from .building import FOLDER
from .cases import ECHO, Variant
from .commands import Commands
from .markdown import number, row
from .process import BenchError, Command, Finished, run
from .wide_cases import GROWTH, Wide

LAYER = "layer"
# Each runs beside the folders `base` and `changed`, and may write into `out`.
VERBS = {
    "summary": "summary base",
    "html": "summary base --html out/summary.html",
    "check": "check base",
    "kernels": "kernels base",
    "log": "log base",
    "json": "export base -o out/trace.json",
    "pftrace": "export base -o out/trace.pftrace",
    "parquet": "export base --format parquet -o out/tables",
    "diff": "diff base changed",
    "diff calls": "diff --calls base changed",
}
CLEAN_OR_FINDINGS = (0, 1)
# A larger input also misses the caches more often.
GROWTH_BOUND = 2 * GROWTH
# A ratio is taken to at least this, since less is noise.
LEAST_MS = 2
# The same for a difference of two runs, as a share of the untraced one.
NOISE_SHARE = 0.2
WORST_SHOWN = 5
NS_PER_MS = 1e6
LEGEND = f"""\
CPU milliseconds, the least of the rounds, and in brackets their multiple of those for a tenth of the input.
A multiple above {GROWTH_BOUND} is bold, and a miss. `layer` is what tracing adds to the process, less
the rig's simulation. MB is the peak memory that it adds, and that of the hungriest command."""


@dataclass
class Costs:
    """The least of each figure so far, by column or variant."""

    cpu_ms: dict[str, float] = field(default_factory=dict)
    peak_mb: dict[str, float] = field(default_factory=dict)
    # What the program printed.
    printed: dict[Variant, dict[str, float]] = field(default_factory=dict)

    def note(self, name: str, finished: Finished, less_ms: float = 0) -> None:
        _lower(self.cpu_ms, {name: finished.cpu_ms - less_ms})
        _lower(self.peak_mb, {name: finished.peak_mb})

    def ms(self, column: str) -> float:
        return _added(self.cpu_ms) if column == LAYER else self.cpu_ms[column]


@dataclass(frozen=True)
class Result:
    wide: Wide
    small: Costs
    large: Costs

    def growth(self, column: str) -> float:
        noise = NOISE_SHARE * self.small.cpu_ms[Variant.UNTRACED] if column == LAYER else 0
        return self.large.ms(column) / max(self.small.ms(column), LEAST_MS, noise)

    def misses(self) -> bool:
        return any(self.growth(column) > GROWTH_BOUND for column in (LAYER, *VERBS))


def measure(commands: Commands, wide: Wide, rounds: int) -> Result:
    return Result(wide, *(_costs(commands, wide, size, rounds) for size in (wide.size // GROWTH, wide.size)))


def head() -> Iterator[str]:
    yield from ("", LEGEND, "")
    columns = (LAYER, *VERBS, "MB")
    yield row(["Case", "Input", *columns])
    yield row(["---", "---", *("--:" for _ in columns)])


def line(result: Result) -> str:
    def cell(column: str) -> str:
        text = f"{result.large.ms(column):,.0f} ({result.growth(column):.0f}x)"
        return f"**{text}**" if result.growth(column) > GROWTH_BOUND else text

    peaks = result.large.peak_mb
    hungriest = max(VERBS, key=peaks.__getitem__)
    memory = f"{_added(peaks):,.0f}; {hungriest} {peaks[hungriest]:,.0f}"
    case = result.wide.case(result.wide.size)
    return row([f"`{case.name}`", case.about, *map(cell, (LAYER, *VERBS)), memory])


def notes(results: Sequence[Result]) -> Iterator[str]:
    for result in results:
        if result.wide.shape == ECHO:
            untraced, traced = (
                result.large.printed[variant] for variant in (Variant.UNTRACED, Variant.ZETRACE)
            )
            added = {name: traced[name] - untraced[name] for name in traced if name != "calls"}
            worst = sorted(added, key=added.__getitem__, reverse=True)[:WORST_SHOWN]
            yield ""
            yield (
                f"The median of the {len(added)} shims adds {number(statistics.median(added.values()))} ns. "
                f"The slowest: {', '.join(f'`{name}` {number(added[name])}' for name in worst)}."
            )


def _costs(commands: Commands, wide: Wide, size: int, rounds: int) -> Costs:
    costs, case = Costs(), wide.case(size)
    with tempfile.TemporaryDirectory(dir=FOLDER) as name:
        folder = Path(name)
        # This run also fills the compiler's cache.
        run(commands.command(wide.case(size, changed=True), Variant.ZETRACE), _emptied(folder / "changed"))
        for _ in range(rounds):
            for variant in (Variant.UNTRACED, Variant.ZETRACE):
                finished = run(commands.command(case, variant), _emptied(folder / "base"))
                printed = json.loads(finished.stdout)
                costs.note(variant, finished, less_ms=printed.get("simulation_ns", 0) / NS_PER_MS)
                _lower(costs.printed.setdefault(variant, {}), printed)
            for column, words in VERBS.items():
                out = _emptied(folder / "out")
                command = Command((commands.zetrace, *words.split()))
                costs.note(column, run(command, folder, keep_stdout=False, statuses=CLEAN_OR_FINDINGS))
                for trace in out.glob("*.json"):
                    _require(case.name, completeness.zetrace_faults(printed, completeness.other_data(trace)))
        if "kernels" in printed:
            _require(case.name, _description_faults(commands.zetrace, folder, int(printed["kernels"])))
    return costs


def _description_faults(zetrace: Path, folder: Path, expected: int) -> Iterator[str]:
    run(Command(("sh", "-c", '"$0" kernels base --format csv >kernels.csv', zetrace)), folder)
    with (folder / "kernels.csv").open(newline="") as file:
        # Only the native code tells its size.
        described = sum(
            bool(kernel["code_bytes"]) and not kernel["problems"] for kernel in csv.DictReader(file)
        )
    if described != expected:
        yield f"{described} kernels described of {expected}"


def _require(name: str, faults: Iterator[str]) -> None:
    if text := "; ".join(faults):
        raise BenchError(f"the trace of {name} is incomplete: {text}")


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def _lower(least: dict[str, float], figures: dict[str, float]) -> None:
    least.update({name: min(figure, least.get(name, figure)) for name, figure in figures.items()})


def _added(figures: dict[str, float]) -> float:
    return figures[Variant.ZETRACE] - figures[Variant.UNTRACED]
