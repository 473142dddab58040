"""Finds where a tokenizer gives other results than Hugging Face's does for the same file."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import tokenizers

import runnel

PAIR_EVERY = 8


@dataclass(frozen=True)
class Difference:
    what: str
    given: object
    ours: object
    theirs: object


class Twins:
    """Both tokenizers for one file."""

    def __init__(self, path: Path) -> None:
        self.ours = runnel.Tokenizer(path)
        self.theirs = tokenizers.Tokenizer.from_file(str(path))
        self.theirs.no_padding()

    @property
    def added_tokens(self) -> list[str]:
        added = self.theirs.get_added_tokens_decoder()
        return [added[id].content for id in sorted(added)]

    def differences(self, texts: Sequence[str]) -> Iterator[Difference]:
        """Encodes each text and decodes it again. Now and then a pair, and random ids, come too."""
        rng = random.Random(0)
        for place, text in enumerate(texts):
            results = list(self._encode(text, None, special=True))
            results += self._decode(self.ours.encode(text), special=place % 2 == 0)
            if place % PAIR_EVERY == 0:
                results += self._encode(text, rng.choice(texts), special=rng.random() < 0.7)
                limit = rng.choice([min(400, self.ours.size), self.ours.size + 1])
                results += self._decode(rng.choices(range(limit), k=8), special=True)
            yield from (result for result in results if result.ours != result.theirs)

    def _encode(self, text: str, pair: str | None, special: bool) -> Iterator[Difference]:
        given = (text, pair, special)
        ours = self.ours.encode_with_offsets(text, pair, special=special)
        theirs = self.theirs.encode(text, pair, add_special_tokens=special)

        yield Difference("ids", given, self.ours.encode(text, pair, special=special), theirs.ids)
        yield Difference("ids with offsets", given, ours.ids, theirs.ids)
        yield Difference("types", given, ours.types, theirs.type_ids)
        yield Difference("offsets", given, ours.offsets, theirs.offsets)

    def _decode(self, ids: list[int], special: bool) -> Iterator[Difference]:
        theirs = self.theirs.decode(ids, skip_special_tokens=not special)
        yield Difference("text", (ids, special), self.ours.decode(ids, special=special), theirs)

        detokenizer = runnel.Detokenizer(self.ours, special=special)
        pieces = [detokenizer.push([id]) for id in ids]
        yield Difference("pieces", (ids, special), "".join(pieces) + detokenizer.flush(), theirs)
