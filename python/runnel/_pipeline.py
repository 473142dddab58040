"""Carrying out a model's card."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from runnel import _c, _c_pipeline
from runnel._binding import Handle, c_integer, c_name, decode
from runnel._errors import InputError
from runnel._media import lend_picture, lend_sound
from runnel._model import Model
from runnel._results import Label, Segment
from runnel._values import lend_input


def _items(get: Callable[[Handle, int], Any], result: Handle) -> Iterator[Any]:
    pointers = (get(result, index) for index in itertools.count())
    return (pointer.contents for pointer in itertools.takewhile(bool, pointers))


class Pipeline:
    """A C pipeline, which serves one call at a time."""

    def __init__(self, model: Model, time_limit: float, seed: int | None) -> None:
        if not any(port.labels or port.segments for port in model.card_outputs()):
            raise InputError(
                '`predict` needs a model card that gives an output "labels" or "segments"; '
                "`runnel info MODEL --card` drafts one"
            )

        self._model = model
        self._media = {decode(p.name): p for p in model.card_inputs() if p.image or p.audio}

        parts = model.card, model.handle
        self._handle = Handle(_c_pipeline.create, _c_pipeline.free, *parts, needs=parts)
        _c_pipeline.set_time_limit(self._handle, time_limit)
        if seed is not None and (session := _c_pipeline.session(self._handle)):
            _c.session_set_seed(session, seed)

    def predict(self, data: Any, sample_rate: int | None, top_k: int | None) -> list[Any]:
        if top_k is not None and top_k < 1:
            raise InputError(f"top_k must be at least 1, not {top_k}")
        _c_pipeline.set_top_k(self._handle, c_integer(top_k or 0))

        try:
            for name, value in self._by_name(data).items():
                self._set_input(name, value, sample_rate)
            result = Handle(_c_pipeline.run, _c_pipeline.result_free, self._handle)
        finally:
            _c_pipeline.clear_inputs(self._handle)

        labels = map(self._copy_label, _items(_c_pipeline.result_label, result))
        segments = map(self._copy_segment, _items(_c_pipeline.result_segment, result))
        return [*labels, *segments]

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
            loan = lend_input(name, value, self._model.type_of_input(name))
            _c_pipeline.set_tensor(self._handle, c_name(name), loan.tensor())
        elif self._media[name].image:
            picture, _array = lend_picture(value)
            _c_pipeline.set_picture(self._handle, c_name(name), picture)
        else:
            sound, _array = lend_sound(value, sample_rate)
            _c_pipeline.set_sound(self._handle, c_name(name), sound)

    def _copy_label(self, label: _c_pipeline.ScoredLabel) -> Label:
        return Label(
            name=None if label.name is None else decode(label.name),
            score=label.score,
            index=label.index,
            output=self._model.outputs.names[label.output],
            row=label.row,
            seconds=None if math.isnan(label.seconds) else label.seconds,
        )

    def _copy_segment(self, segment: _c_pipeline.TimeSegment) -> Segment:
        output = self._model.outputs.names[segment.output]
        return Segment(start=segment.start, end=segment.end, output=output)
