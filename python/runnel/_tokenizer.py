"""Text as tokens and back, as a Hugging Face tokenizer.json says."""

import os
import sys
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self, SupportsIndex

import numpy as np

from runnel._arguments import c_integer, c_name
from runnel._errors import InputError


@dataclass(frozen=True)
class Encoding:
    """The tokens of a text or of a pair. Each list has an item for each token.

    types: a model's `token_type_ids`
    texts: 0 for the first text, 1 for the second, and None for a token that was put around them
    offsets: the start and the end in that text, as in a slice of it
    cut_count: the tokens that were cut off
    """

    ids: list[int]
    types: list[int]
    texts: list[int | None]
    offsets: list[tuple[int, int]]
    cut_count: int


def _utf8(text: str) -> bytes:
    if not isinstance(text, str):
        raise InputError(f"a text must be a str, not {type(text).__name__}")
    # The library refuses a lone surrogate, and says where it is.
    return text.encode(errors="surrogatepass")


def _c_max_length(max_length: int | None, truncate: bool) -> int:
    if max_length is None:
        return 0 if truncate else sys.maxsize
    if not truncate or c_integer(max_length, sys.maxsize) == 0:
        raise InputError("max_length must be at least 1, and cannot go with truncate=False")
    return max_length


def _character_places(text: bytes) -> Sequence[int]:
    """For each byte and for the end, the number of characters that start before it."""
    if text.isascii():
        return range(len(text) + 1)
    is_start = np.frombuffer(text, np.uint8) & 0xC0 != 0x80
    return [0, *np.cumsum(is_start).tolist()]


class Tokenizer:
    """Reads a tokenizer.json, or the one in a folder. Threads may share it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        from runnel._native import tokenizers

        self._c = tokenizers
        self._handle = tokenizers.load(os.fsencode(path))
        self._path = os.path.abspath(path)

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self._path,)

    @property
    def size(self) -> int:
        """One more than the largest id."""
        return self._c.size(self._handle)

    def token_to_id(self, token: str) -> int | None:
        found = self._c.find(self._handle, c_name(token))
        return found if found >= 0 else None

    def id_to_token(self, id: int) -> str | None:
        return self._c.describe(self._handle, id)[0]

    def is_special(self, id: int) -> bool:
        return self._c.describe(self._handle, id)[1]

    def encode(
        self,
        text: str,
        pair: str | None = None,
        *,
        special: bool = True,
        max_length: int | None = None,
        truncate: bool = True,
    ) -> list[int]:
        """The ids that a model takes for the text, without padding.

        special: whether to add the tokens that the file puts around the texts
        max_length: cuts the texts to so many tokens in all; by default as the file says
        truncate: False cuts nothing, whatever the file says
        """
        second = None if pair is None else _utf8(pair)
        length = _c_max_length(max_length, truncate)
        return self._c.encode(self._handle, _utf8(text), second, special, length)

    def encode_with_offsets(
        self,
        text: str,
        pair: str | None = None,
        *,
        special: bool = True,
        max_length: int | None = None,
        truncate: bool = True,
    ) -> Encoding:
        """As `encode`, with each token's type and its place in the text."""
        first, second = _utf8(text), None if pair is None else _utf8(pair)
        ids, types, places, cut_count = self._c.encode_with_offsets(
            self._handle, first, second, special, _c_max_length(max_length, truncate)
        )

        characters = [_character_places(first), _character_places(second or b"")]
        offsets = [(characters[t][start], characters[t][end]) for t, start, end in places]
        return Encoding(
            ids, types, [t if t >= 0 else None for t, _, _ in places], offsets, cut_count
        )

    def decode(self, ids: Iterable[SupportsIndex], *, special: bool = False) -> str:
        """The text of the ids. Special tokens are left out, unless `special` is set."""
        detokenizer = Detokenizer(self, special=special)
        return detokenizer.push(ids) + detokenizer.flush()


class Detokenizer:
    """Decodes ids as they come. Joined up, its pieces are what `Tokenizer.decode` gives."""

    def __init__(self, tokenizer: Tokenizer, *, special: bool = False) -> None:
        self._c = tokenizer._c
        self._handle = self._c.create_detokenizer(tokenizer._handle, special)

    def push(self, ids: Iterable[SupportsIndex]) -> str:
        """Takes the next ids, and returns the text that has become final, which may be empty."""
        try:
            values = array("q", list(ids))  # type: ignore[type-var]
        except (TypeError, OverflowError) as error:
            raise InputError(f"ids must be a flat sequence of integers: {error}") from None
        return self._c.push(self._handle, values)

    def flush(self) -> str:
        """Returns the rest of the text, and starts a new one."""
        return self._c.flush(self._handle)
