"""The cells and rows of the tables."""

from collections.abc import Iterable


def number(value: float) -> str:
    """Three significant digits, but whole numbers in full and at most two decimals."""
    decimals = 0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2
    return f"{value:,.{decimals}f}"


def row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
