"""Runs a case: its variants in turn, round after round, so that a change of the machine's speed hits all."""

import itertools
import json
import statistics
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import baselines, completeness, diffing
from .building import FOLDER
from .cases import BASELINES, SPIRV, Case, Mode, Variant
from .commands import Commands
from .process import BenchError, Command, run, run_in_turns

MILLION = 1e6
MIB = 1 << 20
WARMED_MIB = 1024

Sample = dict[str, float]


@dataclass
class Result:
    case: Case
    samples: dict[Variant, list[Sample]] = field(default_factory=lambda: defaultdict(list))
    # Why a variant's trace was not complete, in the last round where it was not.
    faults: dict[Variant, str] = field(default_factory=dict)
    # zetrace's own calls for each launch in the last round, by function.
    added_calls: dict[str, float] = field(default_factory=dict)

    def values(self, variant: Variant, metric: str) -> list[float]:
        """Each round's figure. For a traced variant, that is what it adds to the round's untraced one."""
        bases = [] if variant is Variant.UNTRACED else self.samples[Variant.UNTRACED]
        pairs = zip(self.samples[variant], bases or itertools.repeat({}), strict=False)
        return [sample[metric] - base.get(metric, 0) for sample, base in pairs if metric in sample]

    def median(self, variant: Variant, metric: str) -> float | None:
        values = self.values(variant, metric)
        return statistics.median(values) if values else None


def measure(commands: Commands, case: Case, variants: list[Variant], rounds: int) -> Result:
    if not case.turns and (SPIRV in case.arguments or Variant.UNTRACED in variants):
        # The first run fills the compiler's cache, at a cost in time and memory that no tracer causes.
        run(commands.command(case, Variant.UNTRACED))
    result = Result(case)
    # No variant always follows the same one, whose files the kernel may still be clearing away.
    orders = itertools.cycle((variants, variants[::-1]))
    run_each = _run_in_turns if case.turns else _run_in_a_row
    for _ in range(rounds):
        tries = [run_each(commands, result, next(orders)) for _ in range(case.best_of)]
        for variant in variants:
            samples = [each[variant] for each in tries]
            result.samples[variant].append({name: min(each[name] for each in samples) for name in samples[0]})
    return result


def _run_in_a_row(commands: Commands, result: Result, variants: list[Variant]) -> dict[Variant, Sample]:
    samples = {}
    for variant in variants:
        with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
            if result.case.warms_memory:
                _warm_memory()
            finished = run(commands.command(result.case, variant), Path(folder))
            samples[variant] = json.loads(finished.stdout) | {
                "process_ms": finished.ms,
                "process_cpu_ms": finished.cpu_ms,
                "peak_mb": finished.peak_mb,
            }
            _examine(commands, result, variant, Path(folder), samples[variant])
    return samples


def _warm_memory() -> None:
    """A virtual machine gives idle memory to its host, and the next to write a file pays for its return."""
    with tempfile.TemporaryFile(dir=FOLDER) as file:
        file.writelines(itertools.repeat(bytes(MIB), WARMED_MIB))


def _run_in_turns(commands: Commands, result: Result, variants: list[Variant]) -> dict[Variant, Sample]:
    with tempfile.TemporaryDirectory(dir=FOLDER) as parent:
        folders = {variant: Path(tempfile.mkdtemp(dir=parent)) for variant in variants}
        runs = [(commands.command(result.case, variant), folder) for variant, folder in folders.items()]
        samples = dict(zip(variants, map(json.loads, run_in_turns(runs, result.case.turns)), strict=True))
        for variant, folder in folders.items():
            _examine(commands, result, variant, folder, samples[variant])
    return samples


def _examine(commands: Commands, result: Result, variant: Variant, folder: Path, sample: Sample) -> None:
    """Checks what a run left in its folder, and adds the figures of that to its sample."""
    faults: list[str] = []
    if variant is Variant.UNITRACE:
        faults += completeness.unitrace_faults(sample, folder)
    elif variant in BASELINES:
        faults += baselines.faults(variant, sample, folder)
    elif variant is Variant.ZETRACE and result.case.mode is Mode.OFF:
        faults += (f"wrote {path.name} while off" for path in folder.iterdir())
    elif variant is Variant.ZETRACE and result.case.mode is Mode.HIDDEN:
        faults += completeness.hiding_faults(sample, commands.zetrace, list(folder.glob("*.zetrace")))
    elif result.case.mode is Mode.DIFF:
        sample |= diffing.figures(commands, result.case, folder)
    elif variant is Variant.ZETRACE:
        trace = _read_recording(commands.zetrace, result.case, folder, sample)
        faults += completeness.zetrace_faults(sample, trace)
        if "added_calls" in trace and (launches := completeness.launches_of(sample)):
            result.added_calls = {name: count / launches for name, count in trace["added_calls"].items()}
            sample["added_calls"] = sum(result.added_calls.values())
    if faults:
        result.faults[variant] = "; ".join(faults)


def _read_recording(zetrace: Path, case: Case, folder: Path, sample: Sample) -> dict[str, Any]:
    """Adds the recording's figures to the sample. Returns `otherData`, or with no trace its `calls` alone."""
    recordings = list(folder.glob("*.zetrace"))
    if len(recordings) != 1:
        raise BenchError(f"{case.name} left {len(recordings)} recordings, not one")
    recording = recordings[0]
    trace = recording.with_suffix(".json")
    seconds = {}
    export = Command((zetrace, "export", recording, "-o", trace))
    if case.mode is Mode.READ:
        _warm_memory()
        seconds["export_rate"] = run(export).seconds
        seconds["log_rate"] = run(Command((zetrace, "log", recording)), keep_stdout=False).seconds
        summary = run(Command((zetrace, "summary", "--format", "json", recording)))
        seconds["summary_rate"] = summary.seconds
        seconds["summary_cpu_rate"] = summary.cpu_seconds
    elif completeness.launches_of(sample) and not trace.exists():
        # Only the trace tells how many commands were timed.
        run(export)
    if trace.exists():
        data = completeness.other_data(trace)
    else:
        data = {"calls": completeness.logged_calls(zetrace, recording)}
    if not data["calls"]:
        raise BenchError(f"the recording of {case.name} holds no call")
    sample["bytes_a_call"] = recording.stat().st_size / data["calls"]
    sample.update({metric: data["calls"] / MILLION / spent for metric, spent in seconds.items()})
    return data
