"""Scoring the rows of CSV and JSON Lines."""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from typing import IO, Literal

from runnel._arguments import c_name
from runnel._errors import InputError
from runnel._model import Model, ModelSource
from runnel._options import SessionOptions

# In the order of C's enums.
_FORMATS = (None, "csv", "tsv", "jsonl")
_DECIMAL_MARKS = (None, "point", "comma")

_PIECE_SIZE = 1 << 16


def _position(name: str, value: str | None, choices: Sequence[str | None]) -> int:
    if value not in choices:
        raise InputError(f"{name} must be one of {choices}, not {value!r}")
    return choices.index(value)


def _c_names(names: str | Iterable[str]) -> tuple[bytes, ...]:
    return tuple(map(c_name, [names] if isinstance(names, str) else names))


def _notes(nan_rows: int, empty_rows: int, goes_by_order: bool) -> Iterator[str]:
    if goes_by_order:
        yield "the columns were taken in their order; `columns` or a card picks them by name"
    if empty_rows:
        yield f"empty rows have no results, and there were {empty_rows}"
    if nan_rows:
        yield f"the model gave NaN for {nan_rows} of the rows, so it may not take missing values"


class TableScorer:
    """A model or a card that scores tables. Threads may share it."""

    def __init__(self, model: ModelSource, sess_options: SessionOptions | None = None) -> None:
        choices = sess_options or SessionOptions()
        self._model = Model(model, choices)
        self._time_limit = choices.time_limit

    def score(
        self,
        table: str | os.PathLike[str] | IO[bytes] | IO[str],
        *,
        columns: str | Iterable[str] = (),
        keep: str | Iterable[str] = (),
        decimal: Literal["point", "comma"] | None = None,
        format: Literal["csv", "tsv", "jsonl"] | None = None,
        output: str | None = None,
    ) -> Iterator[str]:
        """Reads a path or an open file, and yields the results as they come, in whole lines.

        columns: those that fill the model's inputs, in order
        keep: those to copy in front of the results, or "*" for all
        format: of the results; by default JSON Lines for JSON Lines, and else CSV
        output: the one output of the model to write
        """
        from runnel._native import tables

        features = _c_names(columns)
        scorer = tables.create(
            self._model.card.handle if self._model.card else None,
            self._model.handle,
            _position("format", format, _FORMATS),
            _position("decimal", decimal, _DECIMAL_MARKS),
            None if output is None else c_name(output),
            len(features),
            features + _c_names(keep),
        )
        tables.set_time_limit(scorer, self._time_limit)

        with (
            open(table, "rb")
            if isinstance(table, str | os.PathLike)
            else nullcontext(table) as file
        ):
            while piece := file.read(_PIECE_SIZE):
                if results := tables.push(scorer, piece):
                    yield results
        yield tables.finish(scorer)

        for note in _notes(*tables.summary(scorer)):
            warnings.warn(note, stacklevel=2)
