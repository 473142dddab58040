"""Lending arrays to runnel-pipeline as pictures and sound."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
import numpy.typing as npt

from runnel._arguments import c_integer
from runnel._errors import InputError
from runnel._native import engine
from runnel._types import DTYPE_NUMBERS, Array
from runnel._values import Numbers

# Gray, RGB and RGBA.
_PIXEL_CHANNELS = (1, 3, 4)

# Pillow's other modes, such as palette indices and CMYK, make arrays that only look like these.
_PILLOW_MODES = ("L", "RGB", "RGBA", "RGBX")

_SAMPLE_DTYPES = ("float32", "float64", "int16", "int32", "uint8")


def _as_array(value: npt.ArrayLike, what: str) -> Array:
    if isinstance(value, str | os.PathLike | bytes | bytearray):
        raise InputError(f"{what} must be decoded into an array first, not {type(value).__name__}")
    try:
        return np.asarray(value)
    except ValueError as error:
        raise InputError(f"{what} must be one array: {error}") from None


def _upright(value: Any) -> Any:
    """A camera stores a photo sideways, with a tag that says so. Pillow leaves it that way."""
    if not hasattr(value, "getexif"):
        return value

    from PIL import ImageOps

    return ImageOps.exif_transpose(value)


def _picture_advice(array: Array) -> str:
    if array.dtype != np.uint8:
        return "`run` takes tensors that are already prepared"
    return "give one picture at a time" if array.ndim > 3 else "put the channels last"


def lend_picture(value: npt.ArrayLike) -> engine.Tensor:
    """The pixels, as [height, width, channels]."""
    if isinstance(mode := getattr(value, "mode", None), str) and mode not in _PILLOW_MODES:
        raise InputError(f'the picture\'s mode is {mode}; give picture.convert("RGB")')

    array = _as_array(_upright(value), "a picture")
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.dtype != np.uint8 or array.ndim not in (2, 3) or channels not in _PIXEL_CHANNELS:
        raise InputError(
            "a picture must be uint8 of shape [height, width] or [height, width, 1, 3 or 4], "
            f"not {array.dtype} {list(array.shape)}; {_picture_advice(array)}"
        )

    pixels = np.ascontiguousarray(array).reshape(*array.shape[:2], channels)
    return Numbers(DTYPE_NUMBERS[pixels.dtype], pixels).tensor()


def lend_sound(value: npt.ArrayLike, sample_rate: int | None) -> tuple[engine.Tensor, int]:
    """The samples, as [frames, channels], and their rate."""
    if sample_rate is None:
        raise InputError("sound needs its `sample_rate`, which an array does not record")

    array = _as_array(value, "sound")
    if array.dtype.name not in _SAMPLE_DTYPES or array.ndim not in (1, 2):
        raise InputError(
            f"sound must be one of {', '.join(_SAMPLE_DTYPES)}, of shape [frames] or "
            f"[frames, channels], not {array.dtype} {list(array.shape)}"
        )

    frames, channels = len(array), array.shape[1] if array.ndim == 2 else 1
    if channels > frames > 0 and channels > 2:
        raise InputError(
            f"sound of shape {list(array.shape)} has more channels than frames; "
            "transpose it to [frames, channels]"
        )

    array = np.require(array, array.dtype.newbyteorder("="), ["C_CONTIGUOUS", "ALIGNED"])
    samples = Numbers(DTYPE_NUMBERS[array.dtype], array.reshape(frames, c_integer(channels)))
    return samples.tensor(), c_integer(sample_rate)


def convert_sound(
    samples: npt.ArrayLike, sample_rate: int, new_rate: int, *, channels: int = 1
) -> Array:
    """Scales, mixes and resamples [frames] or [frames, channels] to float32 [frames, channels]."""
    from runnel._native import pipelines

    sound = lend_sound(samples, sample_rate)
    prepared = pipelines.prepare_sound(*sound, c_integer(new_rate), c_integer(channels))
    converted: Array = engine.tensor_value(prepared)
    return converted
