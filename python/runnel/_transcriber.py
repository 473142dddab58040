"""The text of recordings."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy.typing as npt

from runnel._arguments import c_text
from runnel._media import lend_sound
from runnel._model import engine_options
from runnel._options import SessionOptions

if TYPE_CHECKING:
    from runnel._native import transcribers


class Phrase(NamedTuple):
    """Times are in seconds."""

    start: float
    end: float
    text: str


@dataclass(frozen=True)
class Transcript:
    """`language` is a code such as "de", and None for a CTC model."""

    text: str
    language: str | None
    phrases: list[Phrase]


class Transcriber:
    """Whisper or a CTC model, from a Hugging Face folder or a card that has `transcribe`.

    Calls from several threads take turns. `copy()` gives another transcriber on the same weights.
    """

    def __init__(
        self, path: str | os.PathLike[str], sess_options: SessionOptions | None = None
    ) -> None:
        from runnel._card import Card
        from runnel._native import transcribers

        choices = sess_options or SessionOptions()
        card = Card(os.path.abspath(path), choices.variant)
        self._open(transcribers.create_model(card.handle, engine_options(choices)))

    def _open(self, model: transcribers.SpeechModel) -> None:
        from runnel._native import transcribers

        self._calls = transcribers
        self._model = model
        self._handle = transcribers.create(model)
        self._lock = threading.Lock()

    def copy(self) -> Transcriber:
        other = object.__new__(Transcriber)
        other._open(self._model)
        return other

    def transcribe(
        self,
        samples: npt.ArrayLike,
        sample_rate: int,
        *,
        language: str | None = None,
        translate: bool = False,
        timestamps: bool = False,
        progress: Callable[[float, float], object] | None = None,
    ) -> Transcript:
        """`samples` is [frames] or [frames, channels]. `progress` gets the seconds done, of all.

        Without `timestamps`, sound that fits one of Whisper's windows is one phrase.
        """
        sound = lend_sound(samples, sample_rate)
        code = None if language is None else c_text(language)

        with self._lock:
            self._calls.set_cancelled(self._handle, False)
            self._calls.start(self._handle, *sound, code, translate, timestamps)

            is_complete = False
            while not is_complete:
                done, seconds, is_complete = self._calls.advance(self._handle)
                if progress is not None:
                    progress(done, seconds)
            text, heard_language, phrases = self._calls.result(self._handle)
        return Transcript(text, heard_language, [Phrase(*phrase) for phrase in phrases])

    def cancel(self) -> None:
        """Any thread may call this. The transcript that is being made raises CancelledError."""
        self._calls.set_cancelled(self._handle, True)
