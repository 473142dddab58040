"""Seeded random graphs, grown one motif at a time and checked against ONNX Runtime.

ONNX Runtime evaluates each motif as it is added. That gives the shapes which the next motif must
fit, and weeds out motifs that are invalid at either data set's sizes, or whose numbers blow up.
Each graph then also gets the inputs of hard_inputs.py.

Run as a script, this checks many graphs and prints how often each rewrite rule fired.
"""

import argparse
import itertools
import json
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from hard_inputs import KINDS, RoundingOracle, assert_explained
from motifs import MOTIFS
from movement import Case
from onnx import TensorProto, helper
from onnxruntime.capi import onnxruntime_pybind11_state as errors
from oracle import CONFIGURATIONS, DEVICE, Checker, reference_session

FEWEST_NODES, MOST_NODES = 5, 30
MOST_ELEMENTS = 5000
LARGEST_NUMBER = 30
BATCH = 100
COMMUTATIVE = ("Add", "Mul", "Sum")
REFUSALS = (
    errors.Fail,
    errors.InvalidArgument,
    errors.InvalidGraph,
    errors.NotImplemented,
    errors.RuntimeException,
)


class Value(str):
    """The name of a float32 value, with its shape in each data set."""

    def __new__(cls, name, arrays):
        value = super().__new__(cls, name)
        value.shapes = [array.shape for array in arrays]
        value.rank = arrays[0].ndim

        # An axis whose size differs between the data sets is None here.
        value.fixed = [
            one if one == other else None for one, other in zip(*value.shapes, strict=True)
        ]
        return value


class RandomGraph(Case):
    """`feeds` is the first data set, and `other_feeds` the second."""

    def __init__(self, seed):
        super().__init__(seed, opsets=(11, 13, 17, 18, 21, 23))
        self.values, self.other_feeds, self.float_names = [], [], set()
        self.symbols = {name: (self.between(1, 6), self.between(1, 7)) for name in "abc"}

        shape = self.declared_shape()
        self.add_input(shape)
        for _ in range(self.between(0, 2)):
            self.add_input(shape if self.chance(0.7) else self.declared_shape())

        size = self.between(FEWEST_NODES, MOST_NODES)
        while len(self.nodes) < size:
            self.try_motif(self.pick(MOTIFS))

        used = {name for node in self.nodes for name in node.input}
        self.output(*[v for v in self.values if self.chance(0.08 if v in used else 0.9)])
        self.output(self.values[-1])
        if self.chance(0.3):
            self.end_with_cached_attention(self.values[-1])

    def end_with_cached_attention(self, x):
        """A decoder's cache is no motif, since it needs inputs and outputs of its own."""
        if x.rank != 4 or not all(x.fixed):
            return

        # Ones are exact in float16, so it does not matter where they are rounded.
        is_half = self.chance(0.3)
        added = self.Cast(self.Sign(self.Max(x, 0.5)), to=TensorProto.FLOAT16) if is_half else x
        presents = []
        for _ in range(2):
            self.add_input([*x.fixed[:2], "a", x.fixed[3]], np.float16 if is_half else np.float32)
            presents.append(self.Concat(self.values.pop(), added, axis=2))

        keys, values = (self.Cast(present, to=TensorProto.FLOAT) for present in presents)
        scores = self.MatMul(self.Tanh(x), self.Transpose(keys, perm=[0, 1, 3, 2]))
        weights = self.Softmax(scores, axis=-1)
        result = self.MatMul(weights, values)
        self.float_names.update([scores, weights, result])
        self.output(result, *presents[: self.pick([1, 2, 2, 2])])

    def output(self, *names):
        listed = {output.name for output in self.outputs}
        return super().output(*[name for name in names if name not in listed])

    def declared_shape(self):
        rank = self.pick((2, 3, 3, 4, 4, 4))
        return [
            self.pick("abc") if self.chance(0.1 if axis == 1 else 0.35) else self.between(1, 6)
            for axis in range(rank)
        ]

    def add_input(self, shape, dtype=np.float32):
        first, second = (
            self.random(
                *[self.symbols[s][i] if isinstance(s, str) else s for s in shape], dtype=dtype
            )
            for i in range(2)
        )
        self.values.append(Value(self.input(first, shape), [first, second]))
        self.other_feeds.append(second)

    def node(self, op, *operands, **attrs):
        swaps = op in COMMUTATIVE and self.chance()
        return super().node(op, *(operands[::-1] if swaps else operands), **attrs)

    def try_motif(self, motif):
        """Adds a motif, mostly on the latest value, unless it does not work there."""
        x = self.values[-1] if self.chance(0.75) else self.pick(self.values)
        node_count, weight_count = len(self.nodes), len(self.weights)

        result = motif(self, x) if x.rank > 0 else self.Reshape(x, [1, 1])
        if result and self.chance(0.04):
            result = self.put_in_branch(node_count, result, x)

        made = self.evaluate(node_count) if result and len(self.nodes) <= MOST_NODES else {}
        if result not in made:
            del self.nodes[node_count:], self.weights[weight_count:]
            return

        # A second reader of a motif's inner value is the commonest near miss.
        self.values += [v for name, v in made.items() if name != result and self.chance(0.12)]
        self.values.append(made[result])

    def put_in_branch(self, first_node, result, x):
        """Moves the latest nodes into an If, on a constant, a size or the data."""
        taken, other = self.body(), self.body()
        taken.nodes, self.nodes = self.nodes[first_node:], self.nodes[:first_node]
        taken.output(result)
        other.output(other.Neg(x))

        if self.chance(0.4):
            condition = np.array(self.chance(0.8))
        elif self.chance():
            condition = self.Greater(self.Gather(self.Shape(x), 0), 2)
        else:
            condition = self.Greater(self.ReduceMax(x, keepdims=0), 0.25)
        return self.If(condition, then_branch=taken, else_branch=other)

    def evaluate(self, first_node):
        """The float32 values of the latest nodes, by name; none if any of them is unfit."""
        names = [name for node in self.nodes[first_node:] for name in node.output]
        model = self.model()
        model.graph.output.extend(helper.make_empty_tensor_value_info(name) for name in names)
        try:
            session = reference_session(model)
            other_feeds = dict(zip(self.feeds, self.other_feeds, strict=True))
            runs = [session.run(names, feeds) for feeds in (self.feeds, other_feeds)]
        except REFUSALS:
            return {}

        made = {n: pair for n, *pair in zip(names, *runs, strict=True) if pair[0].dtype == "f4"}
        self.float_names.update(made)

        # Masked scores are -inf in places, so only their own motif may read them.
        made = {name: pair for name, pair in made.items() if not is_masked(name, pair)}
        if not all(is_fit(*pair) for pair in made.values()):
            return {}
        return {name: Value(name, pair) for name, pair in made.items()}


def is_masked(name, arrays):
    return name.startswith("Where") and any(np.isneginf(array).any() for array in arrays)


def is_fit(first, second):
    return first.ndim == second.ndim <= 5 and all(
        0 < array.size <= MOST_ELEMENTS and np.all(np.abs(array) <= LARGEST_NUMBER)
        for array in (first, second)
    )


def check_hard_inputs(check, graph, case):
    oracle = RoundingOracle(graph, graph.float_names)

    for kind in KINDS:
        feeds = {name: kind(graph.rng, array) for name, array in graph.feeds.items()}
        try:
            expected = oracle.expect(feeds)
        except REFUSALS:
            # The other branch of an If need not fit what follows it.
            continue
        if expected is None:
            continue

        source, target = case / f"{kind.__name__}.npz", case / "outputs.npz"
        np.savez(source, **feeds)
        flags = graph.pick([CONFIGURATIONS[0], *CONFIGURATIONS])
        result = check.command("run", case / "model.onnx", "-i", source, "-o", target, *flags)
        assert result.returncode == 0, f"{source} {flags}: {result.stderr}"

        with np.load(target) as actual:
            for port, (output, tolerance) in zip(graph.outputs, expected, strict=True):
                label = f"{source} {flags}, output {port.name}"
                assert_explained(actual[port.name], output, tolerance, label)


def check_graphs(check, seeds):
    """Compares graphs with ONNX Runtime, and returns how often each rule fired in them."""
    firings = Counter()
    for seed in seeds:
        graph = RandomGraph(seed)
        case = check.add(graph, also=[graph.other_feeds], rtol=1e-3, atol=1e-4)
        report = check.command("info", case / "model.onnx", "--json")
        if report.returncode == 0:
            rules = json.loads(report.stdout)["rules"]
            assert max(rules.values()) <= 3 * MOST_NODES, f"rules undo each other in {case}"
            firings.update(rules)
            check_hard_inputs(check, graph, case)

    check.run(configurations=[(*CONFIGURATIONS[0], "--verify"), *CONFIGURATIONS[1:]])
    return firings


def main():
    parser = argparse.ArgumentParser(prog="./dev graphs", description=__doc__.splitlines()[0])
    parser.add_argument("count", nargs="?", type=int, default=2000, help="default: 2000")
    parser.add_argument("--first", type=int, default=0, help="the first seed (default: 0)")
    parser.add_argument("--runnel", default="build/runnel", help="the command under test")
    arguments = parser.parse_args()

    # A failure leaves its cases in place, numbered by their seeds, for `runnel test --verify`.
    check = Checker(arguments.runnel, Path(tempfile.mkdtemp(prefix="runnel-graphs-")))
    check.numbers = itertools.count(arguments.first)
    seeds = range(arguments.first, arguments.first + arguments.count)

    firings = Counter()
    for start in range(0, len(seeds), BATCH):
        firings.update(check_graphs(check, seeds[start : start + BATCH]))
    shutil.rmtree(check.folder)

    for rule, count in sorted(firings.items()):
        print(f"{count:7}  {rule}")
    print(f"{len(seeds)} graphs match ONNX Runtime, optimized or not, on hard inputs too")

    idle = [rule for rule, count in firings.items() if count == 0]
    if idle and not DEVICE:
        sys.exit(f"These rules never fired: {', '.join(idle)}")


if __name__ == "__main__":
    main()
