"""runnel.ort has the names of the installed ONNX Runtime, with the same parameters and values."""

import inspect

import onnxruntime
import pytest
from detector import MODEL
from onnxruntime.capi import onnxruntime_pybind11_state as their_state

from runnel import ort
from runnel.ort.capi import _pybind_state as state

# ONNX Runtime's own imports and variables.
INCIDENTAL = {"contextlib", "import_capi_exception", "onnxruntime_validation"}

CLASSES = [
    *["InferenceSession", "IOBinding", "ModelMetadata", "NodeArg", "OrtArenaCfg", "OrtDevice"],
    *["OrtEpDevice", "OrtHardwareDevice", "OrtMemoryInfo", "OrtValue", "RunOptions"],
    "SessionOptions",
]


def public_names(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


def test_the_version_is_that_of_the_installed_one():
    assert ort.__version__ == onnxruntime.__version__


def test_the_module_has_every_name():
    # Other tests import subpackages, which then become attributes.
    subpackages = {"backend", "datasets", "quantization", "tools", "transformers"}
    assert public_names(onnxruntime) - public_names(ort) - subpackages == INCIDENTAL


def test_every_exception_is_there_and_none_is_a_builtin_one():
    for name, kind in vars(their_state).items():
        if isinstance(kind, type) and issubclass(kind, Exception):
            builtins = [b for b in getattr(state, name).__mro__ if b.__module__ == "builtins"]
            assert builtins == list(kind.__mro__[1:])


def test_every_enum_has_the_same_members():
    enums = [name for name, kind in vars(onnxruntime).items() if hasattr(kind, "__members__")]
    assert len(enums) > 10
    for name in enums:
        ours, theirs = (getattr(module, name).__members__ for module in (ort, onnxruntime))
        assert ours == {member: int(value) for member, value in theirs.items()}


@pytest.fixture(scope="module")
def instances():
    session = ort.InferenceSession(MODEL)
    made = [session.get_inputs()[0], session.get_modelmeta(), session.get_input_memory_infos()[0]]
    made += [ort.OrtEpDevice(), ort.OrtHardwareDevice()]
    return {type(instance).__name__: instance for instance in made}


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_has_every_member_with_the_same_parameters(name, instances):
    ours, theirs = instances.get(name, getattr(ort, name)), getattr(onnxruntime, name)
    assert public_names(theirs) <= public_names(ours)

    for member, method in inspect.getmembers(theirs, inspect.isroutine):
        if member.startswith("_") or not inspect.isfunction(getattr(method, "__func__", method)):
            continue
        our_parameters = list(inspect.signature(getattr(ours, member)).parameters)
        wanted = [word for word in inspect.signature(method).parameters if word != "self"]
        if our_parameters != ["args", "kwargs"]:
            assert [word for word in our_parameters if word != "self"][: len(wanted)] == wanted


@pytest.mark.parametrize(
    "use",
    [
        lambda: ort.LoraAdapter(),
        lambda: ort.ModelCompiler(ort.SessionOptions(), "model.onnx"),
        lambda: ort.SparseTensor.sparse_coo_from_numpy([1], None, None, None),
        lambda: ort.SessionOptions().register_custom_ops_library("library.so"),
        lambda: ort.OrtValue.ortvalue_from_shape_and_type([3], 22),
        lambda: ort.register_execution_provider_library("name", "library.so"),
    ],
)
def test_what_is_not_served_says_so(use):
    with pytest.raises(state.NotImplemented, match=r"Runnel, which stands in .* has no \w"):
        use()
