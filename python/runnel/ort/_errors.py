"""ONNX Runtime's exceptions, and which of them stands for each failure of Runnel's."""

import errno
import re
from collections.abc import Callable
from typing import ClassVar, NoReturn, Self

import runnel


class _Status(Exception):
    _code: ClassVar[str]

    @classmethod
    def _saying(cls, message: object) -> Self:
        """Programs look for this prefix too."""
        return cls(f"[ONNXRuntimeError] : {cls._code} : {message}")


class Fail(_Status):
    _code = "1 : FAIL"


class InvalidArgument(_Status):
    _code = "2 : INVALID_ARGUMENT"


class NoSuchFile(_Status):
    _code = "3 : NO_SUCHFILE"


class RuntimeException(_Status):
    _code = "6 : RUNTIME_EXCEPTION"


class InvalidProtobuf(_Status):
    _code = "7 : INVALID_PROTOBUF"


class NotImplemented(_Status):
    _code = "9 : NOT_IMPLEMENTED"


class InvalidGraph(_Status):
    _code = "10 : INVALID_GRAPH"


class ModelLoadCanceled(_Status):
    _code = "12 : MODEL_LOAD_CANCELED"


# Programs name these, but nothing that Runnel does raises them.
class DeviceReset(Exception): ...


class EngineError(Exception): ...


class EPFail(Exception): ...


class ModelLoaded(Exception): ...


class ModelRequiresCompilation(Exception): ...


class NoModel(Exception): ...


class NotFound(Exception): ...


# For each of these three faults, ONNX Runtime raises one of several exceptions, depending on which
# of its parts notices it. A handler for any of them catches ours.
class InvalidModel(InvalidGraph, InvalidArgument, Fail):
    """The graph breaks the specification."""


class UnsupportedModel(NotImplemented, InvalidGraph, Fail):
    """The model needs an operator, an opset or a type that is missing."""


class NodeFailure(Fail, InvalidArgument, RuntimeException):
    """A node cannot compute with the values that reached it."""


_UNREADABLE_FILE = re.compile("not an ONNX file|the file is truncated|Git LFS pointer")
_REFUSED_ARGUMENT = re.compile('input "|there is no (input|output) "')


def load_error(error: runnel.RunnelError) -> Exception:
    kind: type[_Status]
    match error:
        case runnel.FileError(errno=errno.ENOENT):
            kind = NoSuchFile
        case runnel.InvalidModelError():
            kind = InvalidProtobuf if _UNREADABLE_FILE.search(str(error)) else InvalidModel
        case runnel.InputError():
            kind = InvalidModel
        case runnel.UnsupportedError():
            kind = UnsupportedModel
        case runnel.CancelledError():
            kind = ModelLoadCanceled
        case _:
            kind = Fail
    return kind._saying(error)


def run_error(error: runnel.RunnelError) -> Exception:
    if isinstance(error, runnel.CancelledError):
        return Fail._saying(error)
    return (InvalidArgument if _REFUSED_ARGUMENT.match(str(error)) else NodeFailure)._saying(error)


def unserved(feature: str) -> NotImplemented:
    return NotImplemented._saying(f"Runnel, which stands in for ONNX Runtime, has no {feature}")


def refusing(feature: str) -> Callable[..., NoReturn]:
    """A function or a method that exists so that calling it says what is missing."""

    def refuse(*args: object, **kwargs: object) -> NoReturn:
        raise unserved(feature)

    return refuse
