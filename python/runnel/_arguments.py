"""Checking the names and numbers that go to C."""

import operator
from typing import SupportsIndex

from runnel._errors import InputError


def encode(text: str) -> bytes:
    """Names and strings may hold any bytes, which survive a round trip as a file's name does."""
    return text.encode(errors="surrogateescape")


def c_name(text: str) -> bytes:
    """C would take a name to end at a NUL."""
    if not isinstance(text, str) or "\0" in text:
        raise InputError(f"{text!r} is not a name")
    return encode(text)


def c_text(text: str) -> bytes:
    if not isinstance(text, str):
        raise InputError(f"a text must be a str, not {type(text).__name__}")
    if "\0" in text:
        raise InputError("a text cannot hold a NUL character")
    return encode(text)


def c_integer(number: int, limit: int = 2**31) -> int:
    """No setting is negative."""
    if not isinstance(number, SupportsIndex):
        raise InputError(f"{number!r} must be an integer")
    if not 0 <= operator.index(number) < limit:
        raise InputError(f"{number} is out of range for a setting")
    return operator.index(number)
