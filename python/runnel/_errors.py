"""The exceptions: one for each kind of failure that the C library reports."""


class RunnelError(Exception):
    """The base of the others. Later releases may add more."""


class InvalidModelError(RunnelError):
    """A model or a card is damaged, or breaks its specification."""


class UnsupportedError(RunnelError):
    """What was asked is valid, but this build or this machine cannot do it."""


class InputError(RunnelError, ValueError):
    """An argument or an array is not what the call or the model needs."""


class FileError(RunnelError, OSError):
    """A file cannot be read."""


class LimitError(RunnelError):
    """Something is past one of the documented limits."""


class OutOfMemoryError(RunnelError, MemoryError):
    """The library could not get the memory that it needs."""


class CancelledError(RunnelError):
    """A run or a stream was terminated, or a time limit was reached."""


class DeviceError(RunnelError):
    """A device was lost, or its driver failed."""


_ERRORS_BY_STATUS: dict[int, type[RunnelError]] = {
    1: InvalidModelError,
    2: UnsupportedError,
    3: InputError,
    4: FileError,
    5: LimitError,
    6: OutOfMemoryError,
    7: CancelledError,
    8: DeviceError,
}


def error_of(status: int, message: bytes) -> RunnelError:
    """What the extension modules raise for a call that failed."""
    return _ERRORS_BY_STATUS.get(status, RunnelError)(message.decode(errors="backslashreplace"))
