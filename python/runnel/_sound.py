"""Preparing sound for `run` or a stream, as a card would."""

import numpy.typing as npt

from runnel._types import Array


def convert_sound(
    samples: npt.ArrayLike, sample_rate: int, new_rate: int, *, channels: int = 1
) -> Array:
    """Scales, mixes and resamples [frames] or [frames, channels] to float32 [frames, channels]."""
    from runnel._media import convert

    return convert(samples, sample_rate, new_rate, channels)
