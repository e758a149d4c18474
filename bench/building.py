"""Builds the programs and the modules of the cases, when they are missing or older than their sources."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from . import spirv
from .cases import DPNP, ECHO, Module

REPOSITORY = Path(__file__).resolve().parent.parent
SOURCES = REPOSITORY / "bench/programs"
TEST_SOURCES = REPOSITORY / "tests/programs"
CACHE = Path(os.environ["ZETRACE_TEST_CACHE"])
TARGET = REPOSITORY / os.environ.get("CARGO_TARGET_DIR", "target")
FOLDER = TARGET / "bench"
ECHO_DRIVER = FOLDER / "libecho.so"

SHARED_SOURCES = ("harness.c", "callbacks.c", "cores.c")
FLAGS = ("-Wall", "-Wextra", "-Werror", "-pthread", "-isystem", CACHE / "sid/include")
# The loader needs sid's C library, which the rig supplies at run time.
LOADER = (CACHE / "sid/lib/libze_loader.so.1", "-Wl,--allow-shlib-undefined")


def setup(*parts: str) -> None:
    _run(REPOSITORY / "scripts/setup", *parts)


def release(package: str) -> Path:
    """Returns the folder with the package's products."""
    _run("cargo", "build", "--quiet", "--locked", "--release", "--package", package)
    return TARGET / "release"


def program(name: str) -> tuple[Path, ...]:
    """The words that start a program."""
    if name == DPNP:
        setup("clients")
        return (CACHE / "clients/bin/python", SOURCES / DPNP)
    output = FOLDER / name
    if name == ECHO:
        _echo(output)
    elif _is_stale(output, SOURCES.glob("*.[ch]")):
        sources = (SOURCES / source for source in (f"{name}.c", *SHARED_SOURCES))
        _run("cc", "-O2", "-g", *FLAGS, "-o", output, *sources, *LOADER)
    return (output,)


def preload(part: str, link: str) -> Path:
    """Builds the library that is named as a part of scripts/setup, and links to that part's."""
    setup(part)
    output, root = FOLDER / f"lib{part}_baseline.so", CACHE / part
    if _is_stale(output, (*SOURCES.glob(f"{part}*"), root / ".stamp")):
        _run(
            *("cc", "-O2", *FLAGS, "-I", SOURCES, "-idirafter", root / "include", "-shared", "-fPIC"),
            *("-o", output, SOURCES / f"{part}.c", "-L", root / "lib", link),
            # The older kind of search path also serves the libraries that these load.
            f"-Wl,--disable-new-dtags,-rpath,{root / 'lib'}",
        )
    return output


def module(wanted: Module) -> Path:
    numbers = f"-{wanted.kernels.start}-to-{wanted.kernels.stop}" if wanted.kernels else ""
    output = FOLDER / f"kernel{numbers}{f'-{wanted.megabytes}MB' if wanted.megabytes else ''}.spv"
    if _is_stale(output, (SOURCES / "kernel.cl", Path(spirv.__file__))):
        source, partial = output.with_suffix(".cl"), output.with_suffix(".partial")
        source.write_text(spirv.source((SOURCES / "kernel.cl").read_text(), wanted))
        _run(CACHE / "rig/compile-kernels", source, partial, "-g" if wanted.kernels else "")
        if wanted.megabytes:
            spirv.pad(partial, wanted.megabytes)
        partial.rename(output)
    return output


def _echo(output: Path) -> None:
    setup("conda-loaders")
    source = SOURCES / f"{ECHO}.cpp"
    folders = ("tests/tests/every_function", "tests/programs/echo", "ddi-tables/src/generated")
    if _is_stale(output, (source, *(path for folder in folders for path in (REPOSITORY / folder).iterdir()))):
        generate = ("cargo", "run", "--quiet", "--locked", "--package", "zetrace-bench-echo")
        (FOLDER / "echo.cpp").write_bytes(subprocess.check_output(generate, cwd=REPOSITORY))
        _run(
            *("c++", "-std=c++20", "-O1", *FLAGS, "-Wno-unused-parameter", "-Wno-deprecated-declarations"),
            *("-isystem", CACHE / "sid/include/level_zero", "-I", TEST_SOURCES, "-I", FOLDER),
            *("-shared", "-fPIC", "-o", ECHO_DRIVER, source),
        )
        _run("c++", *FLAGS, "-o", output, TEST_SOURCES / "echo/main.cpp")


def _is_stale(output: Path, inputs: Iterable[Path]) -> bool:
    FOLDER.mkdir(parents=True, exist_ok=True)
    changed = max(path.stat().st_mtime for path in (*inputs, CACHE / "sid/.stamp"))
    return not output.exists() or output.stat().st_mtime < changed


def _run(*words: str | Path) -> None:
    subprocess.run(words, cwd=REPOSITORY, check=True)
