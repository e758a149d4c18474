"""Runs a command with exactly the environment given, and takes its time and memory from the kernel."""

import os
import shlex
import subprocess
import tempfile
import threading
import time
from collections.abc import Container, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

TIME_LIMIT_SECONDS = 300
MB_PER_KIB = 1024e-6
MILLISECONDS_PER_SECOND = 1e3


class BenchError(Exception):
    """Something kept a measurement from being made."""


@dataclass(frozen=True)
class Command:
    words: tuple[str | Path, ...]
    environment: Mapping[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        settings = (f"{name}={value}" for name, value in self.environment.items())
        return shlex.join(["env", "-i", *settings, *map(str, self.words)])


@dataclass(frozen=True)
class Finished:
    stdout: str
    seconds: float
    cpu_seconds: float
    # Never below this interpreter's own peak, which a child inherits: so nothing here reads a trace whole.
    peak_mb: float

    @property
    def ms(self) -> float:
        return self.seconds * MILLISECONDS_PER_SECOND

    @property
    def cpu_ms(self) -> float:
        return self.cpu_seconds * MILLISECONDS_PER_SECOND


def run(
    command: Command, folder: Path | None = None, keep_stdout: bool = True, statuses: Container[int] = (0,)
) -> Finished:
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+", errors="replace") as stderr:
        limit = threading.Timer(TIME_LIMIT_SECONDS, lambda: child.kill())
        limit.daemon = True
        limit.start()
        start = time.perf_counter()
        child = subprocess.Popen(
            command.words,
            env=command.environment,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=stdout if keep_stdout else subprocess.DEVNULL,
            stderr=stderr,
        )
        try:
            _, wait_status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
        finally:
            limit.cancel()
        child.returncode = os.waitstatus_to_exitcode(wait_status)
        stdout.seek(0)
        stderr.seek(0)
        if child.returncode not in statuses:
            raise BenchError(f"status {child.returncode} after {seconds:.0f} s: {command}\n{stderr.read()}")
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Finished(stdout.read(), seconds, cpu_seconds, usage.ru_maxrss * MB_PER_KIB)


def run_in_turns(commands: Sequence[tuple[Command, Path]], turns: int) -> list[str]:
    """Runs programs side by side, each in its folder, and returns what each prints at its end.

    Only one works at a time: it reads a line, and answers with one. So all meet the same changes in the
    machine's speed, down to some milliseconds.
    """
    with ExitStack() as stack:
        children = []
        for command, folder in commands:
            child = subprocess.Popen(
                command.words,
                env=command.environment,
                cwd=folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stack.enter_context((folder / "stderr").open("w")),
                bufsize=0,
            )
            children.append(stack.enter_context(child))
            limit = threading.Timer(TIME_LIMIT_SECONDS, child.kill)
            limit.start()
            stack.callback(limit.cancel)
        # The first line of each says that it has started.
        for prompt in (b"", *[b"\n"] * turns):
            for child, (command, folder) in zip(children, commands, strict=True):
                assert child.stdin and child.stdout
                child.stdin.write(prompt)
                if not child.stdout.readline():
                    raise BenchError(f"ended early: {command}\n{(folder / 'stderr').read_text()}")
        outputs = [child.communicate()[0].decode() for child in children]
        for child, (command, _) in zip(children, commands, strict=True):
            if child.returncode:
                raise BenchError(f"status {child.returncode}: {command}")
        return outputs
