"""Calling the shared library's tensor functions on NumPy arrays, typed by the public headers."""

import ctypes
import re
from pathlib import Path

import numpy as np
from onnx import helper

HEADERS = Path(__file__).parents[2] / "include/runnel"
STRING, SEQUENCE = 8, 61
ALL_AXES = None
SIZE_MAX = ctypes.c_size_t(-1).value


class List(ctypes.Structure):
    _fields_ = (("at", ctypes.c_void_p), ("count", ctypes.c_size_t))


class Attribute(ctypes.Structure):
    _fields_ = (("words", ctypes.c_uint64 * 4),)


C_TYPES = {
    **dict.fromkeys(["rn_ints", "rn_tensors", "rn_attributes", "rn_wires"], List),
    **dict.fromkeys(["int", "unsigned", "rn_status", "rn_dtype", "rn_border"], ctypes.c_int),
    "rn_isa": ctypes.c_int,
    "rn_attribute": Attribute,
    "const char *": ctypes.c_char_p,
    "bool": ctypes.c_bool,
    "float": ctypes.c_float,
    "double": ctypes.c_double,
    "int64_t": ctypes.c_int64,
    "uint64_t": ctypes.c_uint64,
    "size_t": ctypes.c_size_t,
    "void": None,
}


def declarations():
    """Each public function's name, with its result type and then its parameters' types."""
    text = "".join(path.read_text() for path in HEADERS.glob("*.h"))
    pattern = r"^RN_API (?:RN_MUST_CHECK )?([^;(]*?)(\w+)\(([^)]*)\)"
    for result, name, parameters in re.findall(pattern, text, re.M):
        types = [re.sub(r"\w+$", "", " ".join(each.split())) for each in parameters.split(",")]
        yield name, [each.strip() for each in [result, *types] if each]


DECLARATIONS = dict(declarations())


class RunnelError(Exception):
    pass


class Handle(ctypes.c_void_p):
    """A pointer that is passed as it is."""


class Library:
    """`rn.add(x, 1)` calls rn_add in a scope, checks the scope, and returns an array.

    Python's numbers are weak numbers, and NumPy's are tensors. `call` leaves results as they come.
    """

    def __init__(self, path, **options):
        self.path = path
        self.dll = ctypes.CDLL(str(path))
        self.borrowed = []
        self.options = self.create("options")
        for name, value in options.items():
            self.call(f"options_set_{name}", self.options, value)
        self.scope = self.create("scope", self.options)

    def close(self):
        self.call("scope_free", self.scope)
        self.call("options_free", self.options)

    def create(self, kind, *arguments, verb="create"):
        handle = Handle()
        self.check(self.call(f"{kind}_{verb}", *arguments, ctypes.byref(handle)))
        return handle

    def check(self, status):
        if status != 0:
            raise RunnelError(self.call("last_error").decode())

    def call(self, name, *arguments):
        result, *parameters = DECLARATIONS[f"rn_{name}"]
        function = getattr(self.dll, f"rn_{name}")
        function.restype = C_TYPES.get(result, Handle)
        function.argtypes = [C_TYPES.get(each, ctypes.c_void_p) for each in parameters]
        return function(*[self.convert(*pair) for pair in zip(parameters, arguments, strict=True)])

    def __getattr__(self, name):
        def checked(*arguments):
            result = self.call(name, self.scope, *arguments)
            self.check_scope()
            if DECLARATIONS[f"rn_{name}"][0].endswith("rn_tensor *"):
                return self.array(result)
            if DECLARATIONS[f"rn_{name}"][0] == "rn_ints":
                return tuple((ctypes.c_int64 * result.count).from_address(result.at))
            return result.decode() if isinstance(result, bytes) else result

        return checked

    def check_scope(self):
        status = self.call("scope_status", self.scope)
        if status != 0:
            self.call("scope_reset", self.scope)
        self.check(status)

    def list_of(self, element_type, elements):
        self.borrowed.append((element_type * len(elements))(*elements))
        return List(ctypes.addressof(self.borrowed[-1]), len(elements))

    def convert(self, c_type, value):
        if c_type == "rn_ints":
            return (
                List(None, SIZE_MAX) if value is ALL_AXES else self.list_of(ctypes.c_int64, value)
            )
        if c_type == "rn_tensors":
            return self.list_of(Handle, [self.tensor(each) for each in value])
        if c_type == "rn_attributes" and isinstance(value, dict):
            return self.list_of(Attribute, [self.attribute(*each) for each in value.items()])
        if c_type in ("rn_tensor *", "const rn_tensor *"):
            return self.tensor(value)
        if c_type == "rn_dtype" and not isinstance(value, int):
            return helper.np_dtype_to_tensor_dtype(np.dtype(value))
        if isinstance(value, np.ndarray):
            return value.ctypes.data
        return value.encode() if isinstance(value, str) else value

    def attribute(self, name, value):
        self.borrowed.append(name := name.encode())
        if isinstance(value, np.ndarray):
            return self.call("tensor_attribute", name, value)
        if not isinstance(value, list):
            kind = {int: "int", float: "float"}.get(type(value), "string")
            self.borrowed.append(value := self.convert("", value))
            return self.call(f"{kind}_attribute", name, value)
        if all(isinstance(each, int) for each in value):
            return self.call("ints_attribute", name, value)

        is_float = isinstance(value[0], float)
        element_type, kind = (
            (ctypes.c_float, "floats") if is_float else (ctypes.c_char_p, "strings")
        )
        elements = self.list_of(element_type, [self.convert("", each) for each in value])
        return self.call(f"{kind}_attribute", name, elements.at, elements.count)

    def tensor(self, value):
        if value is None or isinstance(value, Handle):
            return value or Handle()
        if type(value) in (int, float):
            return self.call("integer" if type(value) is int else "number", self.scope, value)
        if isinstance(value, list):
            items = self.convert("rn_tensors", value)
            return self.call("borrow", self.scope, SEQUENCE, [len(value)], items.at)

        if value.dtype == object:
            texts = [ctypes.create_string_buffer(each.encode()) for each in value.flat]
            self.borrowed.append(texts)
            data = self.list_of(List, [(ctypes.addressof(each), len(each) - 1) for each in texts])
            return self.call("borrow", self.scope, STRING, value.shape, data.at)

        self.borrowed.append(array := np.asarray(value, order="C"))
        return self.call("borrow", self.scope, array.dtype, array.shape, array)

    def array(self, tensor):
        """A copy of a tensor; a list of them for a container."""
        dtype, count = self.call("tensor_dtype", tensor), self.call("tensor_count", tensor)
        if dtype >= SEQUENCE:
            return [self.array(self.call("tensor_item", tensor, i)) for i in range(count)]

        sizes = ctypes.c_int64 * self.call("tensor_rank", tensor)
        shape = tuple(sizes.from_address(self.call("tensor_shape", tensor).value))
        data = self.call("tensor_data", tensor).value
        if dtype == STRING:
            strings = (List * count).from_address(data)
            texts = [ctypes.string_at(each.at, each.count).decode() for each in strings]
            return np.array(texts, object).reshape(shape)

        raw = ctypes.string_at(data, self.call("tensor_bytes", tensor))
        return np.frombuffer(raw, helper.tensor_dtype_to_np_dtype(dtype)).reshape(shape).copy()

    def outputs(self, count, domain, name, inputs, attributes):
        handles = (Handle * count)()
        self.apply_many(domain, name, inputs, attributes, handles, count)
        return [self.array(each) for each in handles]
