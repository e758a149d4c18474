"""Gives the command of each variant, after building what it needs.

A command starts the program directly, with no shell and no `zetrace run` before it, so that the time and the
memory of its process are the program's.
"""

import functools
import os
from pathlib import Path

from . import baselines, building
from .building import CACHE
from .cases import BASELINES, ECHO, Case, Mode, Module, Variant
from .process import Command, run

UNITRACE_OPTIONS = ("--chrome-call-logging", "--chrome-kernel-logging")
SHELL_VARIABLES = ("PATH", "PWD", "OLDPWD", "SHLVL", "_")
# Only the newest loader has every function.
ON_ECHO_DRIVER = {
    "LD_LIBRARY_PATH": str(CACHE / "conda-loaders/1.33.1/lib"),
    "ZE_ENABLE_ALT_DRIVERS": str(building.ECHO_DRIVER),
}


class Commands:
    def __init__(self, zetrace: Path | None, unitrace: Path | None) -> None:
        building.setup("rig")
        self.zetrace = zetrace or building.release("zetrace") / "zetrace"
        self.unitrace = unitrace
        self._plain = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
        self._program = functools.cache(building.program)
        self._baseline = functools.cache(baselines.prefix)

        rig = CACHE / "rig/run"
        self._rig = self._environment_after(rig, "env", "-0") | {"FAKEXE_KERNEL_NS": "0"}
        # The large modules would push the tests' own out of the rig's cache.
        compiler_cache = building.FOLDER / "compiler-cache"
        compiler_cache.mkdir(parents=True, exist_ok=True)
        self._rig["NEO_CACHE_DIR"] = str(compiler_cache)
        # The rig puts its "debugger" before the words that start a program, so this one prints them.
        words = run(Command((rig, "env"), self._plain | {"RIG_DEBUGGER": r"printf %s\0"})).stdout
        *self._launcher, _program = words.split("\0")[:-1]
        self._activation = self._environment_after("sh", "-c", 'eval "$("$0" env)" && env -0', self.zetrace)

    def command(self, case: Case, variant: Variant) -> Command:
        """The command writes its output into the current folder."""
        on_rig = case.program != ECHO
        environment = (self._rig if on_rig else ON_ECHO_DRIVER) | dict(case.environment)
        tool: tuple[str | Path, ...] = ()
        if variant is Variant.ZETRACE:
            environment |= self._activation
            if case.mode is not Mode.OFF:
                environment["ZE_ENABLE_LAYERS"] = "trace"
            if case.mode not in (Mode.DEFAULT, Mode.OFF):
                environment["ZETRACE_EXPORT"] = "none"
        elif variant is Variant.CALLBACKS:
            environment["ZE_ENABLE_TRACING_LAYER"] = "1"
        elif variant is Variant.UNITRACE and self.unitrace:
            tool = (self.unitrace, *UNITRACE_OPTIONS)
        elif variant in BASELINES:
            tool = self._baseline(variant)

        own = variant if variant in (Variant.CALLBACKS, Variant.FLOOR) else "plain"
        words = case.baseline_arguments if variant in BASELINES else case.arguments
        arguments = (building.module(word) if isinstance(word, Module) else str(word) for word in words)
        program = (*self._program(case.program), own, *arguments)
        # Where a program's heap and libraries lie changes its speed.
        fixed_layout = ("setarch", "--addr-no-randomize") if case.turns else ()
        return Command((*fixed_layout, *tool, *(self._launcher if on_rig else ()), *program), environment)

    def _environment_after(self, *words: str | Path) -> dict[str, str]:
        """The environment that a command prints, less what only a shell needs."""
        entries = run(Command(words, self._plain)).stdout.split("\0")[:-1]
        pairs = (entry.split("=", 1) for entry in entries)
        return {name: value for name, value in pairs if name not in SHELL_VARIABLES}
