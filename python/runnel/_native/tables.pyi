"""The functions of runnel/table.h, without their prefix."""

from typing import type_check_only

from runnel._native.cards import Card
from runnel._native.engine import Model

@type_check_only
class Scorer: ...

def create(
    card: Card | None,
    model: Model,
    format: int,
    decimal: int,
    output: bytes | None,
    column_count: int,
    columns_then_kept: tuple[bytes, ...],
    /,
) -> Scorer: ...
def set_time_limit(scorer: Scorer, seconds: float, /) -> None: ...
def push(scorer: Scorer, piece: bytes | str, /) -> str: ...
def finish(scorer: Scorer, /) -> str: ...
def summary(scorer: Scorer, /) -> tuple[int, int, bool]:
    """The rows with NaN, the empty rows, and whether the columns went by their order."""
