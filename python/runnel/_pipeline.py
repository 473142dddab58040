"""Carrying out a model's card."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from runnel._arguments import c_integer, c_name, c_text
from runnel._errors import InputError
from runnel._media import lend_picture, lend_sound
from runnel._model import Model
from runnel._native import engine, pipelines
from runnel._results import Box, ClassShare, Label, Mask, Segment
from runnel._types import Array


class Pipeline:
    """A C pipeline, which serves one call at a time."""

    def __init__(self, model: Model, time_limit: float, seed: int | None) -> None:
        if model.card is None or not model.card.has_results:
            raise InputError(
                '`predict` needs a model card that gives an output "labels", "segments", "boxes" '
                'or "mask"; `runnel info MODEL --card` drafts one'
            )

        self._model = model
        self._media = model.card.media_inputs
        self._has_vision = model.card.has_vision

        self._handle = pipelines.create(model.card.handle, model.handle)
        pipelines.set_time_limit(self._handle, time_limit)
        if seed is not None:
            pipelines.set_seed(self._handle, seed)

    def choose(self, top_k: int | None, threshold: float | None) -> None:
        if top_k is not None and top_k < 1:
            raise InputError(f"top_k must be at least 1, not {top_k}")
        if threshold is not None and not self._has_vision:
            raise InputError('threshold needs a card that gives an output "boxes" or "mask"')

        chosen = math.nan if threshold is None else threshold
        pipelines.set_choices(self._handle, c_integer(top_k or 0), chosen)

    def predict(self, data: Any, sample_rate: int | None) -> list[Any]:
        try:
            self._set_inputs(data, sample_rate)
            labels, segments, boxes, masks = pipelines.run(self._handle)
        finally:
            pipelines.clear_inputs(self._handle)

        return [
            *map(self._to_label, labels),
            *map(self._to_segment, segments),
            *map(self._to_box, boxes),
            *map(self._to_mask, masks),
        ]

    def draw(self, data: Any) -> Array:
        values = self._by_name(data)
        names = [name for name in self._model.inputs.names if self._media.get(name) == "image"]
        if not self._has_vision or not names or names[0] not in values:
            raise InputError('`draw` needs a picture, and a card that has "boxes" or "mask"')

        try:
            self._set_inputs(values, None)
            drawn = pipelines.run_and_draw(self._handle, lend_picture(values[names[0]]))
        finally:
            pipelines.clear_inputs(self._handle)
        pixels: Array = engine.tensor_value(drawn)
        return pixels

    def _set_inputs(self, data: Any, sample_rate: int | None) -> None:
        match data:
            case str() if self._media:
                raise InputError("a file must be decoded into an array first, not str")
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

    def _to_box(self, box: pipelines.FoundBox) -> Box:
        name, score, index, output, left, top, right, bottom = box
        return Box(
            name=name,
            score=score,
            index=index,
            output=self._model.outputs.names[output],
            left=left,
            top=top,
            right=right,
            bottom=bottom,
        )

    def _to_mask(self, mask: pipelines.FoundMask) -> Mask:
        classes, width, shares, output = mask
        return Mask(
            classes=np.frombuffer(classes, np.int32).reshape(-1, width),
            shares=[
                ClassShare(name=name, share=share, index=index) for name, share, index in shares
            ],
            output=self._model.outputs.names[output],
        )
