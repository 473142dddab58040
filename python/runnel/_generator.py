"""Text from a language model."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

from runnel._arguments import c_integer, c_text
from runnel._errors import InputError
from runnel._model import engine_options
from runnel._options import SessionOptions

if TYPE_CHECKING:
    from runnel._native import generations

Prompt = str | Sequence[Mapping[str, Any]]
End = Literal["stop_token", "stop_string", "max_tokens"]

_ENDS: tuple[End | None, ...] = (None, "stop_token", "stop_string", "max_tokens")


class GenerateOptions(TypedDict, total=False):
    """What is left out is as the folder says."""

    max_tokens: int
    temperature: float
    top_k: int
    top_p: float
    min_p: float
    repetition_penalty: float
    no_repeat_ngram: int
    stop: str | Sequence[str]
    seed: int
    variables: Mapping[str, Any]


@dataclass(frozen=True)
class Generated:
    """A text so far. `reused_tokens` are those of the prompt that the cache held already."""

    text: str
    tokens: list[int]
    prompt_tokens: int
    reused_tokens: int
    end: End | None


class TextGenerator:
    """A language model and its cache, from a Hugging Face folder or a card that has `text`.

    It makes one text at a time. `copy()` gives another generator on the same weights.
    """

    def __init__(
        self, path: str | os.PathLike[str], sess_options: SessionOptions | None = None
    ) -> None:
        from runnel._card import Card
        from runnel._native import generations

        choices = sess_options or SessionOptions()
        card = Card(os.path.abspath(path), choices.variant)
        self._open(generations.create_model(card.handle, engine_options(choices)))

    def _open(self, model: generations.LanguageModel) -> None:
        from runnel._native import generations

        self._calls = generations
        self._model = model
        self._handle = generations.create(model)
        self._usual_sampling = generations.sampling(self._handle)
        self._lock = threading.Lock()
        self._text_number = 0

    def copy(self) -> TextGenerator:
        """It has an empty cache of its own."""
        other = object.__new__(TextGenerator)
        other._open(self._model)
        return other

    def generate(self, prompt: Prompt, **options: Unpack[GenerateOptions]) -> str:
        """What follows a text, or the reply to a list of messages with a "role" and a "content"."""
        return "".join(self.stream(prompt, **options))

    def stream(self, prompt: Prompt, **options: Unpack[GenerateOptions]) -> Iterator[str]:
        """The same in pieces, each made when it is asked for."""
        with self._lock:
            self._text_number += 1
            self._configure(options)
            if isinstance(prompt, str):
                self._calls.start(self._handle, c_text(prompt))
            else:
                variables = {**options.get("variables", {}), "messages": list(prompt)}
                self._calls.start_chat(self._handle, c_text(json.dumps(variables)))
            return self._pieces(self._text_number)

    def cancel(self) -> None:
        """Ends the text that is being made, with `CancelledError`. Any thread may call this."""
        self._calls.set_cancelled(self._handle, True)

    @property
    def result(self) -> Generated:
        """The latest text, as far as it has come."""
        with self._lock:
            text, tokens, prompt_tokens, reused_tokens, end = self._calls.result(self._handle)
        return Generated(text, tokens, prompt_tokens, reused_tokens, _ENDS[end])

    def _configure(self, options: GenerateOptions) -> None:
        if unknown := options.keys() - GenerateOptions.__optional_keys__:
            known = sorted(GenerateOptions.__optional_keys__)
            raise InputError(f"there is no option {min(unknown)!r}; the choices are {known}")

        penalty, ngram, temperature, top_k, top_p, min_p = self._usual_sampling
        if temperature == 0 and options.keys() & {"top_k", "top_p", "min_p"}:
            temperature = 1
        sampling = (
            options.get("repetition_penalty", penalty),
            c_integer(options.get("no_repeat_ngram", ngram)),
            options.get("temperature", temperature),
            c_integer(options.get("top_k", top_k)),
            options.get("top_p", top_p),
            options.get("min_p", min_p),
        )
        self._calls.set_sampling(self._handle, sampling)

        stop = options.get("stop", ())
        stops = tuple(map(c_text, [stop] if isinstance(stop, str) else stop))
        self._calls.set_ends(self._handle, c_integer(options.get("max_tokens", 0)), stops)
        self._calls.set_cancelled(self._handle, False)
        if "seed" in options:
            self._calls.set_seed(self._handle, c_integer(options["seed"], 2**64))

    def _pieces(self, text_number: int) -> Iterator[str]:
        while True:
            with self._lock:
                if text_number != self._text_number:
                    raise InputError("the generator has begun another text; use a copy() for each")
                piece = self._calls.next(self._handle)
            if piece is None:
                return
            yield piece
