"""Calling C: finding the libraries, turning statuses into exceptions, and owning handles."""

import ctypes
import operator
import os
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn, SupportsIndex

from runnel._errors import ERRORS_BY_STATUS, InputError, RunnelError

Function = Callable[..., Any]

FOLDER = Path(os.environ.get("RUNNEL_LIBRARY_DIR") or Path(__file__).parent / "lib").resolve()


def encode(text: str) -> bytes:
    """Names and strings may hold any bytes, which survive a round trip as a file's name does."""
    return text.encode(errors="surrogateescape")


def decode(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def c_name(text: str) -> bytes:
    """C would take a name to end at a NUL."""
    if not isinstance(text, str) or "\0" in text:
        raise InputError(f"{text!r} is not a name")
    return encode(text)


def c_integer(number: int, limit: int = 2**31) -> int:
    """ctypes would wrap an integer that is out of range. No setting is negative."""
    if not isinstance(number, SupportsIndex):
        raise InputError(f"{number!r} must be an integer")
    if not 0 <= operator.index(number) < limit:
        raise InputError(f"{number} is out of range for a setting")
    return operator.index(number)


class Status(ctypes.c_int):
    """As a function's result type, makes it raise an exception when it fails."""


def _raise_failure(status: Status, function: object, arguments: object) -> Any:
    if status.value != 0:
        message = _last_error().decode(errors="backslashreplace")
        raise ERRORS_BY_STATUS.get(status.value, RunnelError)(message)


class Library:
    def __init__(self, name: str) -> None:
        try:
            self._library = ctypes.CDLL(str(FOLDER / f"lib{name}.so"))
        except OSError as error:
            raise ImportError(f"Runnel cannot load its C library: {error}") from error

    def quick(self, name: str, result: Any, *parameters: Any) -> Function:
        """A function that keeps the GIL, since winning it back can take milliseconds."""
        return self._declare(name, ctypes.PYFUNCTYPE(result, *parameters))

    def slow(self, name: str, result: Any, *parameters: Any) -> Function:
        """A function during which other Python threads run."""
        return self._declare(name, ctypes.CFUNCTYPE(result, *parameters))

    def _declare(self, name: str, prototype: Any) -> Function:
        function = prototype((f"rn_{name}", self._library))
        if function.restype is Status:
            function.errcheck = _raise_failure
        return function


CORE = Library("runnel")
_last_error = CORE.quick("last_error", ctypes.c_char_p)


def _release(free: Function, pointer: ctypes.c_void_p, needs: object) -> None:
    free(pointer)


class Handle:
    """Owns what `create(*arguments, &pointer)` makes, and stands for that pointer in calls.

    `needs` is what the C object borrows, which lives until after that object is freed.
    """

    def __init__(
        self, create: Function, free: Function, *arguments: object, needs: object = None
    ) -> None:
        self._as_parameter_ = pointer = ctypes.c_void_p()
        create(*arguments, ctypes.byref(pointer))
        self.address = pointer.value

        # At exit, a daemon thread may still be inside a call.
        weakref.finalize(self, _release, free, pointer, needs).atexit = False

    def __reduce__(self) -> NoReturn:
        raise TypeError("state that lives in Runnel's C library cannot be pickled")
