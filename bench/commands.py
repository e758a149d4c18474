"""Builds what the cases need, and gives the command of each variant.

A command starts the program directly, with no shell and no `zetrace run` before it, so that the time and the
memory of its process are the program's.
"""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .cases import DPNP, SPIRV, Case, Mode, Variant
from .process import Command, run

REPOSITORY = Path(__file__).resolve().parent.parent
SOURCES = REPOSITORY / "bench/programs"
SHARED_SOURCES = ("harness.c", "callbacks.c", "cores.c")
UNITRACE_OPTIONS = ("--chrome-call-logging", "--chrome-kernel-logging")
SHELL_VARIABLES = ("PATH", "PWD", "OLDPWD", "SHLVL", "_")


class Commands:
    def __init__(self, cases: Sequence[Case], zetrace: Path | None, unitrace: Path | None) -> None:
        self.cache = Path(os.environ["ZETRACE_TEST_CACHE"])
        target = REPOSITORY / os.environ.get("CARGO_TARGET_DIR", "target")
        self.folder = target / "bench"
        self.zetrace = zetrace or target / "release/zetrace"
        self.unitrace = unitrace
        self._plain = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}

        programs = {case.program for case in cases}
        _build(REPOSITORY / "scripts/setup", "rig", *(["clients"] if DPNP in programs else []))
        if not zetrace:
            _build("cargo", "build", "--locked", "--release", "--package", "zetrace")
        self._compile(programs - {DPNP})

        rig = self.cache / "rig/run"
        self._rig = self._environment_after(rig, "env", "-0") | {"FAKEXE_KERNEL_NS": "0"}
        # The rig puts its "debugger" before the words that start a program, so this one prints them.
        words = run(Command((rig, "env"), self._plain | {"RIG_DEBUGGER": r"printf %s\0"})).stdout
        *self._launcher, _program = words.split("\0")[:-1]
        self._activation = self._environment_after("sh", "-c", 'eval "$("$0" env)" && env -0', self.zetrace)

    def command(self, case: Case, variant: Variant) -> Command:
        """The command writes its output into the current folder."""
        environment = self._rig | dict(case.environment)
        tool: tuple[str | Path, ...] = ()
        if variant is Variant.ZETRACE:
            environment |= self._activation
            if case.mode is not Mode.OFF:
                environment["ZE_ENABLE_LAYERS"] = "trace"
            if case.mode in (Mode.NO_EXPORT, Mode.HIDDEN, Mode.READ, Mode.DIFF):
                environment["ZETRACE_EXPORT"] = "none"
        elif variant is Variant.CALLBACKS:
            environment["ZE_ENABLE_TRACING_LAYER"] = "1"
        elif variant is Variant.UNITRACE and self.unitrace:
            tool = (self.unitrace, *UNITRACE_OPTIONS)

        program: tuple[str | Path, ...]
        if case.program == DPNP:
            program = (self.cache / "clients/bin/python", SOURCES / DPNP)
        else:
            own = variant in (Variant.CALLBACKS, Variant.FLOOR)
            program = (self.folder / case.program, variant if own else "plain")
        arguments = (self.folder / SPIRV if word == SPIRV else str(word) for word in case.arguments)
        return Command((*tool, *self._launcher, *program, *arguments), environment)

    def _environment_after(self, *words: str | Path) -> dict[str, str]:
        """The environment that a command prints, less what only a shell needs."""
        entries = run(Command(words, self._plain)).stdout.split("\0")[:-1]
        pairs = (entry.split("=", 1) for entry in entries)
        return {name: value for name, value in pairs if name not in SHELL_VARIABLES}

    def _compile(self, programs: set[str]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        inputs = (*SOURCES.glob("*.[ch]"), SOURCES / "kernel.cl", self.cache / "sid/.stamp")
        changed = max(path.stat().st_mtime for path in inputs)

        def is_stale(name: str) -> bool:
            output = self.folder / name
            return not output.exists() or output.stat().st_mtime < changed

        if is_stale(SPIRV):
            _build(self.cache / "rig/compile-kernels", SOURCES / "kernel.cl", self.folder / SPIRV)
        for name in filter(is_stale, programs):
            _build(
                *("cc", "-O2", "-g", "-Wall", "-Wextra", "-Werror", "-pthread"),
                *("-isystem", self.cache / "sid/include", "-o", self.folder / name),
                *(SOURCES / source for source in (f"{name}.c", *SHARED_SOURCES)),
                # The loader needs sid's C library, which the rig supplies at run time.
                *(self.cache / "sid/lib/libze_loader.so.1", "-Wl,--allow-shlib-undefined"),
            )


def _build(*words: str | Path) -> None:
    subprocess.run(words, cwd=REPOSITORY, check=True)
