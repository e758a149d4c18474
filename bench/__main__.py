"""The command line of scripts/bench."""

import argparse
import fnmatch
import os
import subprocess
import sys
from pathlib import Path

from . import report, wide
from .cases import CASES, Case, Variant
from .commands import Commands
from .measure import measure
from .process import BenchError
from .wide_cases import WIDE

ALL = (*CASES, *WIDE)
MET, MISSED, TROUBLE = range(3)
DESCRIPTION = """\
Measures what tracing costs, and prints a Markdown table.
Exit status: 0 no target missed, 1 a target missed, 2 trouble or an incomplete recording."""


def cases_named(pattern: str) -> list[Case]:
    found = [
        case for case in ALL if fnmatch.fnmatch(case.name, pattern) or case.name.startswith(f"{pattern}-")
    ]
    if not found:
        raise argparse.ArgumentTypeError(f"no case matches '{pattern}'; --help lists them")
    return found


def program(text: str) -> Path:
    path = Path(text).absolute()
    if not path.is_file() or not os.access(path, os.X_OK):
        raise argparse.ArgumentTypeError(f"{text} is not an executable file")
    return path


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive number")
    return int(text)


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description=DESCRIPTION,
        epilog="cases:\n" + "\n".join(f"  {case.name:24}{case.about}" for case in ALL),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add(
        "cases",
        nargs="*",
        type=cases_named,
        metavar="CASE",
        help="a name, its first words or a glob; default: all but `wide`",
    )
    add("--unitrace", type=program, metavar="PATH", help="compare with this unitrace too")
    add("--zetrace", type=program, metavar="PATH", help="measure this zetrace, instead of building one")
    add("--rounds", type=positive, metavar="N", help="default: each case's own number")
    add(
        "--command",
        choices=[variant.value for variant in Variant],
        help="only print this variant's command, to profile it; it writes into the current folder",
    )
    return parser


def compare(commands: Commands, cases: list[Case], rounds: int | None) -> int:
    print(*report.head(), sep="\n", flush=True)
    results = []
    for case in cases:
        variants = [
            variant for variant in case.variants if variant is not Variant.UNITRACE or commands.unitrace
        ]
        results.append(measure(commands, case, variants, rounds or case.rounds))
        print(*report.rows(results[-1]), sep="\n", flush=True)
    print(*report.notes(results), sep="\n")
    if any(Variant.ZETRACE in result.faults for result in results):
        return TROUBLE
    return MISSED if any(map(report.misses_a_target, results)) else MET


def go_wide(commands: Commands, cases: list[Case], rounds: int | None) -> int:
    print(*wide.head(), sep="\n", flush=True)
    results = []
    for case in cases:
        results.append(wide.measure(commands, WIDE[case], rounds or case.rounds))
        print(wide.line(results[-1]), flush=True)
    for note in wide.notes(results):
        print(note)
    return MISSED if any(result.misses() for result in results) else MET


def main() -> int:
    options = parser().parse_intermixed_args()
    cases = list(dict.fromkeys(case for found in options.cases for case in found)) or list(CASES)
    if options.command == Variant.UNITRACE and not options.unitrace:
        raise BenchError("--command unitrace needs --unitrace PATH")
    commands = Commands(options.zetrace, options.unitrace)
    if options.command:
        for case in cases:
            if options.command not in (Variant.UNTRACED, *case.variants):
                raise BenchError(f"{case.name} has no variant {options.command}")
            print(commands.command(case, Variant(options.command)))
        return MET

    print(*report.machine(commands, {case.program for case in cases}), sep="\n", flush=True)
    usual, wides = [case for case in cases if case not in WIDE], [case for case in cases if case in WIDE]
    return max(
        compare(commands, usual, options.rounds) if usual else MET,
        go_wide(commands, wides, options.rounds) if wides else MET,
    )


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BenchError, OSError, subprocess.CalledProcessError) as error:
        print(f"bench: {error}", file=sys.stderr)
        sys.exit(TROUBLE)
