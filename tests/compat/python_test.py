"""Calls that were written for an earlier release of the Python package still mean the same."""

import enum
import importlib
import inspect
import runpy
from pathlib import Path

import pytest
from build_folder import IS_SANITIZED

pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="Python cannot load a sanitized library")

PROMISES = [
    pytest.param(promise, id=name)
    for path in sorted(Path(__file__).parent.glob("v*/python_api.py"))
    for name, promise in runpy.run_path(str(path), run_name="promised").items()
    if getattr(promise, "__module__", None) == "promised"
]


@pytest.fixture(scope="module")
def package():
    return importlib.import_module("runnel")


def assert_takes_the_same_calls(actual, promise):
    parameters = inspect.signature(actual).parameters
    promised = inspect.signature(promise).parameters

    for place, (name, old) in enumerate(promised.items()):
        new = parameters[name]
        assert (new.kind, new.default) == (old.kind, old.default), name
        assert old.kind != old.POSITIONAL_OR_KEYWORD or list(parameters)[place] == name

    for name in parameters.keys() - promised.keys():
        assert parameters[name].default is not inspect.Parameter.empty, name


def public_members(kind):
    names = vars(kind).keys() | vars(kind).get("__annotations__", {}).keys()
    return {name for name in names if not name.startswith("_")}


@pytest.mark.parametrize("promise", PROMISES)
def test_a_name_keeps_its_form(package, promise):
    actual = getattr(package, promise.__name__)
    if inspect.isfunction(promise):
        assert_takes_the_same_calls(actual, promise)
        return

    assert {base.__name__ for base in promise.__mro__} <= {base.__name__ for base in actual.__mro__}
    assert public_members(promise) <= public_members(actual)

    for name, member in vars(promise).items():
        if isinstance(member, property):
            assert member.fset is None or getattr(actual, name).fset is not None
        elif inspect.isfunction(member) and (name == "__init__" or not name.startswith("_")):
            assert_takes_the_same_calls(getattr(actual, name), member)

    if issubclass(promise, enum.Enum):
        assert all(actual[member.name] == member.value for member in promise)


def test_every_public_name_is_promised(package):
    members = {}
    for promise in PROMISES:
        members.setdefault(promise.id, set()).update(public_members(promise.values[0]))

    assert set(package.__all__) == {*members, "__version__"}
    for name, promised in members.items():
        assert public_members(getattr(package, name)) == promised, name
