"""Checks that a tracer recorded all that the program says it did: no figure may come from recording less."""

import json
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from .process import BenchError

# A trace ends with `otherData`, and is too large to parse whole.
TAIL_BYTES = 1 << 20
OTHER_DATA = b'"otherData":'


def other_data(trace: Path) -> dict[str, Any]:
    with trace.open("rb") as file:
        file.seek(max(0, trace.stat().st_size - TAIL_BYTES))
        _, found, tail = file.read().rpartition(OTHER_DATA)
    if not found:
        raise BenchError(f"{trace.name} does not end with otherData")
    data: dict[str, Any] = json.JSONDecoder().raw_decode(tail.decode().lstrip())[0]
    return data


def logged_calls(zetrace: Path, recording: Path) -> int:
    count = ("bash", "-o", "pipefail", "-c", '"$0" log "$1" | wc -l', zetrace, recording)
    return int(subprocess.run(count, capture_output=True, check=True).stdout)


def launches_of(program: Mapping[str, float]) -> int:
    """The launches that a program knows of."""
    return int(program.get("launches") or program.get("least_launches", 0))


def zetrace_faults(program: Mapping[str, float], trace: Mapping[str, Any]) -> Iterator[str]:
    """`program` is what the program printed, and `trace` the trace's `otherData`."""
    if "calls" in program and trace["calls"] != program["calls"]:
        yield f"{trace['calls']} calls recorded of {program['calls']}"
    for gap in trace.get("gaps", ()):
        yield f"a gap: {gap}"
    if launches := launches_of(program):
        commands = trace.get("commands", {})
        executed, timed = commands.get("executed", 0), commands.get("timed", 0)
        if timed != executed or timed < launches:
            yield f"{timed} commands timed and {executed} seen, for {launches} launches"
        elif "markers" in program and timed not in (launches, launches + program["markers"]):
            yield f"{timed} commands timed, for {launches} launches and {program['markers']} markers"


def hiding_faults(program: Mapping[str, float], zetrace: Path, recordings: list[Path]) -> Iterator[str]:
    if len(recordings) != 1:
        yield f"{len(recordings)} recordings, not one"
    elif (calls := logged_calls(zetrace, recordings[0])) > program["calls"] / 2:
        yield f"{calls} calls recorded that were to be left out"


def lines_with(text: str, folder: Path) -> int:
    """Counts in all the JSON files of a folder."""
    # grep's status is 1 when the count is 0.
    grep = ("grep", "--count", "--no-filename", "--fixed-strings", text, *map(str, folder.glob("*.json")))
    return sum(map(int, subprocess.run(grep, stdin=subprocess.DEVNULL, capture_output=True).stdout.split()))


def unitrace_faults(program: Mapping[str, float], folder: Path) -> Iterator[str]:
    def count(category: str) -> int:
        return lines_with(f'"cat": "{category}"', folder)

    # unitrace starts to record only once zeInit has returned.
    calls, expected = count("cpu_op"), program.get("calls", 0) - 1
    if calls < expected:
        yield f"{calls} calls recorded of {expected}"
    if (launches := launches_of(program)) and (timed := count("gpu_op")) < launches:
        yield f"{timed} commands timed, for {launches} launches"
