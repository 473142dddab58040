"""ONNX Runtime's activations, against ONNX Runtime."""

from graphs import Graph


def test_gelu_becomes_that_of_onnx(check):
    g = Graph(opset=13)
    g.output(g.Gelu(g.input(g.random(3, 5), shape=["n", 5]), domain="com.microsoft"))
    check.fires(g, "microsoft-activation", {"Gelu": 1})
