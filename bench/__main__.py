"""The command line of scripts/bench."""

import argparse
import fnmatch
import os
import subprocess
import sys
from pathlib import Path

from . import page, report, wide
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
    add("--write-docs", action="store_true", help="also replace the tables of docs/performance.md")
    add(
        "--command",
        choices=[variant.value for variant in Variant],
        help="only print this variant's command, to profile it; it writes into the current folder",
    )
    return parser


class Output(list[str]):
    """The lines of a table, which are printed as they come."""

    def add(self, *lines: str) -> None:
        self.extend(lines)
        for line in lines:
            print(line, flush=True)


def compare(commands: Commands, cases: list[Case], rounds: int | None, output: Output) -> int:
    output.add(*report.head())
    results = []
    for case in cases:
        variants = [
            variant for variant in case.variants if variant is not Variant.UNITRACE or commands.unitrace
        ]
        results.append(measure(commands, case, variants, rounds or case.rounds))
        output.add(*report.rows(results[-1]))
    output.add(*report.notes(results))
    if any(Variant.ZETRACE in result.faults for result in results):
        return TROUBLE
    return MISSED if any(map(report.misses_a_target, results)) else MET


def go_wide(commands: Commands, cases: list[Case], rounds: int | None, output: Output) -> int:
    output.add(*wide.head())
    results = []
    for case in cases:
        results.append(wide.measure(commands, WIDE[case], rounds or case.rounds))
        output.add(wide.line(results[-1]))
    output.add(*wide.notes(results))
    return MISSED if any(result.misses() for result in results) else MET


TABLES = (("figures", CASES, compare), ("wide figures", tuple(WIDE), go_wide))


def main() -> int:
    options = parser().parse_intermixed_args()
    cases = list(dict.fromkeys(case for found in options.cases for case in found)) or list(CASES)
    if options.command == Variant.UNITRACE and not options.unitrace:
        raise BenchError("--command unitrace needs --unitrace PATH")
    if options.write_docs and any(0 < len({*cases} & {*members}) < len(members) for _, members, _ in TABLES):
        raise BenchError("--write-docs needs all the cases of a table: none named, `wide`, or '*' for both")
    commands = Commands(options.zetrace, options.unitrace)
    if options.command:
        for case in cases:
            if options.command not in (Variant.UNTRACED, *case.variants):
                raise BenchError(f"{case.name} has no variant {options.command}")
            print(commands.command(case, Variant(options.command)))
        return MET

    status = MET
    for name, members, fill in TABLES:
        chosen = [case for case in cases if case in members]
        if not chosen:
            continue
        output = Output()
        output.add(*report.machine(commands, {case.program for case in chosen}))
        status = max(status, fill(commands, chosen, options.rounds, output))
        if options.write_docs and status != TROUBLE:
            page.replace(name, output)
    return status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BenchError, OSError, subprocess.CalledProcessError) as error:
        print(f"bench: {error}", file=sys.stderr)
        sys.exit(TROUBLE)
