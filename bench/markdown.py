"""Tables, paragraphs and numbers in Markdown."""

import math
import textwrap
from collections.abc import Sequence

LINE_WIDTH = 100
SIGNIFICANT_DIGITS = 3


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    rule = ["---"] + ["---:"] * (len(headings) - 1)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [headings, rule, *rows])


def paragraph(text: str) -> str:
    return textwrap.fill(text, LINE_WIDTH, break_on_hyphens=False)


def number(value: float) -> str:
    magnitude = math.floor(math.log10(value)) if value > 0 else 0
    return f"{value:,.{max(SIGNIFICANT_DIGITS - 1 - magnitude, 0)}f}"


def two_decimals(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}"
