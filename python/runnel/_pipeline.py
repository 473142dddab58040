"""Carrying out a model's card."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from runnel._arguments import c_integer, c_name, c_text
from runnel._errors import InputError
from runnel._media import lend_picture, lend_sound
from runnel._model import Model
from runnel._native import pipelines
from runnel._results import Label, Segment


class Pipeline:
    """A C pipeline, which serves one call at a time."""

    def __init__(self, model: Model, time_limit: float, seed: int | None) -> None:
        if model.card is None or not model.card.has_results:
            raise InputError(
                '`predict` needs a model card that gives an output "labels" or "segments"; '
                "`runnel info MODEL --card` drafts one"
            )

        self._model = model
        self._media = model.card.media_inputs

        self._handle = pipelines.create(model.card.handle, model.handle)
        pipelines.set_time_limit(self._handle, time_limit)
        if seed is not None:
            pipelines.set_seed(self._handle, seed)

    def predict(self, data: Any, sample_rate: int | None, top_k: int | None) -> list[Any]:
        if top_k is not None and top_k < 1:
            raise InputError(f"top_k must be at least 1, not {top_k}")

        try:
            self._set_inputs(data, sample_rate)
            labels, segments = pipelines.run(self._handle, c_integer(top_k or 0))
        finally:
            pipelines.clear_inputs(self._handle)
        return [*map(self._to_label, labels), *map(self._to_segment, segments)]

    def _set_inputs(self, data: Any, sample_rate: int | None) -> None:
        match data:
            case str(text):
                pipelines.set_text(self._handle, c_text(text), None)
            case tuple((str(text), str(pair))):
                pipelines.set_text(self._handle, c_text(text), c_text(pair))
            case _:
                for name, value in self._by_name(data).items():
                    self._set_input(name, value, sample_rate)

    def _by_name(self, data: Any) -> Mapping[str, Any]:
        if isinstance(data, Mapping):
            return data
        if len(self._media) != 1:
            raise InputError(
                f'{len(self._media)} inputs have "image" or "audio" in the card, so give the '
                f"inputs as a dict by their names: {self._model.inputs.names}"
            )
        return dict.fromkeys(self._media, data)

    def _set_input(self, name: str, value: Any, sample_rate: int | None) -> None:
        if name not in self._media:
            pipelines.set_tensor(self._handle, c_name(name), self._model.lend(name, value))
        elif self._media[name] == "image":
            pipelines.set_picture(self._handle, c_name(name), lend_picture(value))
        else:
            pipelines.set_sound(self._handle, c_name(name), *lend_sound(value, sample_rate))

    def _to_label(self, label: pipelines.ScoredLabel) -> Label:
        name, score, index, output, row, seconds = label
        return Label(
            name=name,
            score=score,
            index=index,
            output=self._model.outputs.names[output],
            row=row,
            seconds=None if math.isnan(seconds) else seconds,
        )

    def _to_segment(self, segment: pipelines.TimeSegment) -> Segment:
        start, end, output = segment
        return Segment(start=start, end=end, output=self._model.outputs.names[output])
