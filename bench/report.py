"""The results as Markdown, with a verdict on each target."""

import os
import platform
import subprocess
from collections.abc import Iterator, Sequence
from enum import StrEnum
from pathlib import Path

from . import baselines
from .building import CACHE, REPOSITORY
from .cases import BASELINES, DPNP, Figure, Target, Variant
from .commands import Commands
from .markdown import number, row
from .measure import Result

COLUMNS = [variant for variant in Variant if variant not in BASELINES]
PACKAGES = {"libze1": "loader", "libze-intel-gpu1": "Intel's driver"}
# Calls that are made once in a while, not for each launch, round to nothing.
LEAST_SHOWN_CALLS = 0.005
LEGEND = """\
Medians of interleaved rounds. Where there is an untraced figure, the others are what a variant adds to it.
Brackets hold zetrace's range over the rounds, and beside a peer's figure is zetrace's as a multiple of it."""


class Verdict(StrEnum):
    MET = "met"
    MISSED = "**missed**"
    NOT_RUN = "not compared"
    NOISE = "lost in noise"
    INCOMPLETE = "**void**"


def verdict(result: Result, figure: Figure, target: Target) -> Verdict:
    if Variant.ZETRACE in result.faults:
        return Verdict.INCOMPLETE
    ours = result.median(Variant.ZETRACE, figure.metric)
    unit = result.median(target.of, figure.metric) if target.of else 1
    if ours is None or unit is None:
        return Verdict.NOT_RUN
    bound = target.bound * unit
    # Tracing makes nothing faster, so such figures show only how much the machine's speed changed.
    if bound <= 0 or ours < -bound:
        return Verdict.NOISE
    return Verdict.MET if (ours >= bound if target.at_least else ours <= bound) else Verdict.MISSED


def misses_a_target(result: Result) -> bool:
    return any(
        verdict(result, figure, target) is Verdict.MISSED and not target.goal
        for figure in result.case.figures
        for target in figure.targets
    )


def machine(commands: Commands, programs: set[str]) -> Iterator[str]:
    cpu_info = Path("/proc/cpuinfo").read_text().splitlines()
    # A virtual machine may give every generation one name.
    name, family = (
        next(line.partition(": ")[2] for line in cpu_info if line.startswith(key))
        for key in ("model name", "cpu family")
    )
    model = f"{name} (family {family})"
    cores = len(os.sched_getaffinity(0))
    load = os.getloadavg()[0]
    yield f"- Machine: {model}, {cores} cores, Linux {platform.release()}; load {load:.1f} at the start."
    yield "- GPU: none. The rig poses as an Arc B580 whose kernels take no time."
    yield f"- Versions: {', '.join(_versions(commands, programs))}."


def head() -> Iterator[str]:
    yield from ("", LEGEND, "")
    yield row(["Case", "Figure", *COLUMNS, "Other tracers", "Targets"])
    yield row(["---", "---", *("--:" for _ in COLUMNS), "---", "---"])


def rows(result: Result) -> Iterator[str]:
    for index, figure in enumerate(result.case.figures):
        cells = (_cell(result, variant, figure.metric) for variant in COLUMNS)
        others = (f"{name} {cell}" for name in BASELINES if (cell := _cell(result, name, figure.metric)))
        targets = (f"{_describe(target)}: {verdict(result, figure, target)}" for target in figure.targets)
        name = "" if index else f"`{result.case.name}`"
        yield row([name, figure.label, *cells, "; ".join(others), "; ".join(targets)])


def notes(results: Sequence[Result]) -> Iterator[str]:
    yield ""
    for result in results:
        note = f"- `{result.case.name}`: {result.case.about}."
        added = [
            f"{count:.2f} {name}" for name, count in result.added_calls.items() if count >= LEAST_SHOWN_CALLS
        ]
        if added:
            note += f" Added to a launch: {', '.join(added)}."
        for variant, fault in result.faults.items():
            note += f" **The trace of {variant} is incomplete: {fault}.**"
        yield note


def _versions(commands: Commands, programs: set[str]) -> Iterator[str]:
    def output(*words: str | Path) -> str:
        return subprocess.run(words, capture_output=True, text=True, cwd=REPOSITORY).stdout.strip()

    commit = output("git", "describe", "--always", "--dirty") or "unknown"
    yield f"{output(commands.zetrace, '--version')} (checkout at {commit})"
    for package in (CACHE / "sid/versions.txt").read_text().split():
        name, version, _architecture = package.split("_")
        if name in PACKAGES:
            yield f"{PACKAGES[name]} {version}"
    if DPNP in programs:
        script = "from importlib.metadata import version; print(version('dpnp'))"
        yield f"dpnp {output(CACHE / 'clients/bin/python', '-c', script)}"
    if "calls" in programs:
        yield from baselines.versions()
    if commands.unitrace:
        yield f"unitrace {output(commands.unitrace, '--version')}"


def _cell(result: Result, variant: Variant, metric: str) -> str:
    median, ours = result.median(variant, metric), result.median(Variant.ZETRACE, metric)
    if median is None:
        return ""
    values = result.values(variant, metric)
    if variant is Variant.ZETRACE and len(values) > 1 and number(min(values)) != number(max(values)):
        return f"{number(median)} [{number(min(values))} to {number(max(values))}]"
    if variant not in (Variant.UNTRACED, Variant.ZETRACE) and ours is not None and min(ours, median) > 0:
        return f"{number(median)} ({ours / median:.2f}x)"
    return number(median)


def _describe(target: Target) -> str:
    bound = f"{target.bound:g}x {target.of}" if target.of else f"{target.bound:g}"
    return f"{'goal ' if target.goal else ''}{'≥' if target.at_least else '≤'} {bound}"
