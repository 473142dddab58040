"""Vectors for texts."""

import os
import threading
from collections.abc import Iterable

from runnel._arguments import c_text
from runnel._errors import InputError
from runnel._model import Model
from runnel._native import engine
from runnel._options import SessionOptions
from runnel._types import Array


class Embedder:
    """A Hugging Face folder, or a card that has `text`. Calls from several threads take turns."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        sess_options: SessionOptions | None = None,
        *,
        prompt: str | None = None,
    ) -> None:
        """`prompt` goes before each text, in place of the folder's own."""
        from runnel._native import embedders

        choices = sess_options or SessionOptions()
        model = Model(path, choices)
        if model.card is None:
            raise InputError(f'{path} is a bare model; give its folder, or a card that has "text"')

        self._lock = threading.Lock()
        self._handle = embedders.create(model.card.handle, model.handle)
        embedders.set_time_limit(self._handle, choices.time_limit)
        if prompt is not None:
            embedders.set_prompt(self._handle, c_text(prompt))

    def embed(self, texts: str | Iterable[str]) -> Array:
        """A float32 row for each text, or one vector for a `str`. Long texts are cut."""
        from runnel._native import embedders

        encoded = tuple(map(c_text, [texts] if isinstance(texts, str) else texts))
        with self._lock:
            vectors: Array = engine.tensor_value(embedders.run(self._handle, encoded))
        return vectors[0] if isinstance(texts, str) else vectors
