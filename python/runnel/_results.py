"""What a card makes of a model's outputs."""

from dataclasses import dataclass

from runnel._types import Array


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


@dataclass(frozen=True, kw_only=True)
class Box:
    """Something that a detector found, in the picture's pixels."""

    name: str | None
    score: float
    index: int
    output: str
    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True, kw_only=True)
class ClassShare:
    """How much of a picture a mask gives to one class, from 0 to 1."""

    name: str | None
    share: float
    index: int


@dataclass(frozen=True, kw_only=True, eq=False)
class Mask:
    """A class for each pixel of a picture."""

    classes: Array
    """int32 of shape [height, width], with -1 where a crop hid the picture from the model."""
    shares: list[ClassShare]
    """The classes that occur, with the largest first."""
    output: str
