"""What a card makes of a model's outputs."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Label:
    """One of the best classes of a row of scores."""

    name: str | None
    """None when the card gives classes only their numbers."""
    score: float
    index: int
    output: str
    row: int
    seconds: float | None
    """When the frame begins, if the card streams."""


@dataclass(frozen=True, kw_only=True)
class Segment:
    """A stretch of sound in which an output is above its threshold, in seconds."""

    start: float
    end: float
    output: str
