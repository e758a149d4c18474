"""Puts a table's output into docs/performance.md, in place of what stands between that table's two marks."""

from collections.abc import Sequence

from .building import REPOSITORY
from .process import BenchError

PAGE = REPOSITORY / "docs/performance.md"


def replace(table: str, lines: Sequence[str]) -> None:
    start, end = f"<!-- {table} -->\n", f"<!-- end of {table} -->"
    before, _, rest = PAGE.read_text().partition(start)
    _, found, after = rest.partition(end)
    if not found:
        raise BenchError(f"{PAGE} lacks the lines {start.strip()} and {end}")
    PAGE.write_text("".join((before, start, *(f"{line}\n" for line in lines), end, after)))
