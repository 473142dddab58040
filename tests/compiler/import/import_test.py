"""Joining a file's nodes into a graph: names, order, functions and missing operators."""

import numpy as np
import pytest
from graphs import Graph
from model_files import LOCAL, define, outputs_of, refusal, save
from onnx import helper


def graph_of(*nodes):
    """From "x" to "y". A node is its operator, inputs and output."""
    g = Graph()
    g.input(np.float32([1, -2]), name="x")
    g.nodes += [helper.make_node(op, inputs, [output]) for op, inputs, output in nodes]
    return g.output("y")


def save_with(check, g, *functions):
    model = g.model()
    model.functions.extend(functions)
    return save(check, model)


@pytest.mark.parametrize(
    ("nodes", "fragment"),
    [
        ([("Neg", ["y"], "y")], 'cycle through the Neg that makes "y"'),
        ([("Add", ["x", "b"], "a"), ("Neg", ["a"], "b"), ("Abs", ["b"], "y")], "cycle"),
        ([("Add", ["x", "ghost"], "y")], '(Add): no input, weight or node gives the value "ghost"'),
        ([("Neg", ["x"], "z")], 'gives the value "y"'),
        ([("Neg", ["x"], "y"), ("Abs", ["x"], "y")], '"y" is defined twice'),
        ([("Neg", ["y"], "x"), ("Abs", ["x"], "y")], '"x" is defined twice'),
        ([("Add", ["", "x"], "y")], "input 0"),
    ],
)
def test_a_graph_that_does_not_join_up_is_explained(check, nodes, fragment):
    assert fragment in refusal(check, save(check, graph_of(*nodes).model()))


def test_a_cycle_through_a_branch_is_found(check):
    g = Graph()
    branch = g.body()
    branch.output(branch.Neg("y"))
    result = g.If(g.input(np.array(True)), then_branch=branch, else_branch=branch)
    g.nodes.append(helper.make_node("Abs", [result], ["y"]))
    assert "cycle" in refusal(check, save(check, g.output("y").model()))


def test_one_message_lists_every_missing_operator_once(check):
    g = Graph()
    x = g.Fold(g.Fold(g.input(g.random(2))))
    branch = g.body()
    branch.output(branch.Spindle(x, domain="com.example"))
    x = g.If(np.array(True), then_branch=branch, else_branch=branch)
    g.output(g.Used(x, domain=LOCAL))

    used = define("Used", ["a"], lambda f, a: [f.Mutilate(f.Relu(a))])
    unused = define("Unused", ["a"], lambda f, a: [f.Forgotten(a)])
    message = refusal(check, save_with(check, g, used, unused))
    assert message.endswith("3 operators that Runnel lacks: Fold, com.example.Spindle, Mutilate\n")


def test_functions_nest_and_each_call_has_values_of_its_own(check):
    g = Graph()
    x = np.float32([1, -2])
    first, _ = g.Twice(x, domain=LOCAL, outputs=[True, False])
    g.output(*g.Twice(first, domain=LOCAL, outputs=2))

    square = define("Square", ["a"], lambda f, a: [f.Mul(a, a)])
    twice = define("Twice", ["a"], lambda f, a: [f.Add(a, a), f.Square(f.Neg(a), domain=LOCAL)])
    outputs = outputs_of(check, save_with(check, g, twice, square))
    np.testing.assert_array_equal(outputs, [4 * x, 4 * x * x])


def test_a_call_may_leave_out_an_optional_input(check):
    g = Graph()
    x = np.float32([-3, 3])
    g.output(g.Limit(x, None, 1.0, domain=LOCAL), g.Limit(x, 0.0, domain=LOCAL))

    limit = define("Limit", ["a", "low", "high"], lambda f, *operands: [f.Clip(*operands)])
    np.testing.assert_array_equal(outputs_of(check, save_with(check, g, limit)), [[-3, 1], [0, 3]])


@pytest.mark.parametrize(
    ("body", "operand_count", "fragment"),
    [
        (lambda f, a: [f.Call(a, domain=LOCAL)], 1, "calls itself"),
        (lambda f, a: [f.Add(a, "x")], 1, 'gives the value "x"'),
        (lambda f, a: [f.Neg(a)], 2, "more inputs or outputs than its function"),
    ],
)
def test_a_bad_function_or_call_is_explained(check, body, operand_count, fragment):
    g = Graph()
    x = g.input(g.random(2), name="x")
    g.output(g.Call(*[x] * operand_count, domain=LOCAL))
    assert fragment in refusal(check, save_with(check, g, define("Call", ["a"], body)))
