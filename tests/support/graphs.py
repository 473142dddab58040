"""Building small ONNX models as expressions.

g = Graph(opset=17)
x = g.input(g.random(2, 3), shape=["batch", 3])
g.output(g.Softmax(g.MatMul(x, g.random(3, 4)), axis=-1))
"""

import dataclasses
import itertools
import os

import numpy as np
from onnx import helper, numpy_helper

IR_VERSION = 10

# Each round of the differential run draws other cases from the same tests.
ROUND = int(os.environ.get("RUNNEL_ROUND", 0))

FLOATS = [np.float16, np.float32, np.float64]
SIGNED = [np.int8, np.int16, np.int32, np.int64]
UNSIGNED = [np.uint8, np.uint16, np.uint32, np.uint64]
INTEGERS = SIGNED + UNSIGNED


def random_generator(seed):
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[ROUND] if ROUND else []))


class Sequence(list):
    """An ONNX sequence, as opposed to a list that stands for a tensor."""


@dataclasses.dataclass
class Optional:
    item: object = None


def strings(values):
    return np.array(values, dtype=object)


def type_of(value):
    """The declared type, without shapes, of a value; containers must not be empty."""
    if isinstance(value, Optional):
        return helper.make_optional_type_proto(type_of(value.item))
    if isinstance(value, Sequence):
        return helper.make_sequence_type_proto(type_of(value[0]))
    if isinstance(value, dict):
        key, item = next(iter(value.items()))
        item = np.float32(item) if isinstance(item, float) else item
        return helper.make_map_type_proto(type_of(key).tensor_type.elem_type, type_of(item))
    dtype = helper.np_dtype_to_tensor_dtype(np.asarray(value).dtype)
    return helper.make_tensor_type_proto(dtype, None)


def edge_values(dtype):
    """The numbers at which arithmetic in a dtype is likeliest to go wrong."""
    if dtype in FLOATS:
        return np.array(
            [np.nan, np.inf, -np.inf, 0, -0.0, 1, -1, 0.001, -2.5, 100, -100, 6e4], dtype
        )
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return np.array(
        [n for n in [low, low + 1, -7, -1, 0, 1, 2, 7, high - 1, high] if n >= low], dtype
    )


class Graph:
    """Operators are methods. An operand is a value's name, None to skip it, or a constant."""

    def __init__(self, opset=21, seed=0, parent=None):
        self.opset = parent.opset if parent else opset
        self.rng = parent.rng if parent else random_generator(seed)
        self.numbers = parent.numbers if parent else itertools.count()
        self.domains = parent.domains if parent else {}
        self.nodes, self.weights, self.inputs, self.outputs = [], [], [], []
        self.feeds = {}

    def random(self, *shape, dtype=np.float32):
        """Seeded data: normal floats, or small integers of both signs."""
        dtype = np.dtype(dtype)
        if dtype.kind == "f":
            return np.asarray(self.rng.standard_normal(shape), dtype)
        low, high = {"b": (0, 2), "u": (0, 10), "i": (-9, 10)}[dtype.kind]
        return np.asarray(self.rng.integers(low, high, shape), dtype)

    def input(self, array, shape=None, name=None):
        """An input that is fed `array`. Strings in `shape` make axes symbolic."""
        array = np.asarray(array)
        name = name or f"input_{len(self.inputs)}_{next(self.numbers)}"
        dtype = helper.np_dtype_to_tensor_dtype(array.dtype)
        declared = array.shape if shape is None else shape
        self.inputs.append(helper.make_tensor_value_info(name, dtype, declared))
        self.feeds[name] = array
        return name

    def container(self, value, like=None):
        """An input that is fed a Sequence, an Optional or a dict. `like` types an empty one."""
        name = f"input_{len(self.inputs)}_{next(self.numbers)}"
        self.inputs.append(helper.make_value_info(name, type_of(like or value)))
        self.feeds[name] = value
        return name

    def constant(self, array):
        """Python's floats become float32, and its integers int64."""
        if not isinstance(array, np.ndarray | np.generic):
            array = np.asarray(array)
            array = array.astype(np.float32) if array.dtype.kind == "f" else array
        name = f"weight_{next(self.numbers)}"
        self.weights.append(numpy_helper.from_array(np.asarray(array), name))
        return name

    def node(self, op, *operands, outputs=1, domain="", **attrs):
        """Returns the output's name, or a list if `outputs` is above 1 or a list of flags."""
        wanted = [True] * outputs if isinstance(outputs, int) else outputs
        names = [f"{op}_{next(self.numbers)}" if is_wanted else "" for is_wanted in wanted]
        inputs = [self._operand(operand) for operand in operands]
        attrs = {k: v.proto() if isinstance(v, Graph) else v for k, v in attrs.items()}
        if domain:
            self.domains.setdefault(domain, 1)
        self.nodes.append(helper.make_node(op, inputs, names, domain=domain, **attrs))
        return names[0] if outputs == 1 else names

    def _operand(self, operand):
        if operand is None:
            return ""
        return operand if isinstance(operand, str) else self.constant(operand)

    def __getattr__(self, op):
        if not op[0].isupper():
            raise AttributeError(op)
        return lambda *operands, **attrs: self.node(op, *operands, **attrs)

    def output(self, *names):
        self.outputs += [helper.make_empty_tensor_value_info(name) for name in names if name]
        return self

    def body(self):
        """A subgraph, which may use this graph's values. Pass it as an attribute."""
        return Graph(parent=self)

    def proto(self):
        return helper.make_graph(self.nodes, "test", self.inputs, self.outputs, self.weights)

    def model(self):
        versions = {"": self.opset, **self.domains}
        opsets = [helper.make_opsetid(domain, version) for domain, version in versions.items()]
        return helper.make_model(self.proto(), opset_imports=opsets, ir_version=IR_VERSION)
