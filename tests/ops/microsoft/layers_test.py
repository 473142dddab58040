"""ONNX Runtime's activations, normalizations and fused products, against ONNX Runtime."""

import numpy as np
from graphs import Graph
from microsoft import microsoft
from movement import check_cases, inferred_shape

SINGLE = {"opsets": [17], "dtypes": [np.float32]}


def test_the_spellings_of_gelu(check):
    def build(g):
        shape = g.sizes(may_be_empty=False)
        x, bias = g.data(shape), g.operand(g.random(shape[-1]), np.float32)
        g.result(
            microsoft(g, "Gelu", x),
            microsoft(g, "BiasGelu", x, bias),
            microsoft(g, "FastGelu", x, *g.pick([[], [bias]])),
            microsoft(g, "QuickGelu", x, **g.pick([{}, {"alpha": 1.0}, {"alpha": -0.5}])),
        )

    check_cases(check, build, 15, **SINGLE)


def test_skip_normalizations_and_their_sums(check):
    def build(g):
        shape = g.sizes(2, 3, may_be_empty=False)
        shape[-1] += 3
        skip = g.pick([shape, shape[1:], [1, *shape[1:]]]) if len(shape) == 3 else shape
        op, most = g.pick([("SkipLayerNormalization", 3), ("SkipSimplifiedLayerNormalization", 2)])
        rows = [g.random(shape[-1]) if i == 0 or g.chance() else None for i in range(most)]
        outputs = [True, False, False, g.chance()]
        operands = g.data(shape), g.data(skip), *rows
        g.result(*microsoft(g, op, *operands, epsilon=g.pick([1e-5, 0.5]), outputs=outputs))

    check_cases(check, build, 30, **SINGLE)


def test_simplified_normalization_and_its_statistic(check):
    def build(g):
        shape = g.sizes(may_be_empty=False)
        axis = g.between(0, len(shape) - 1)
        attrs = {"axis": g.spell(axis, len(shape)), "epsilon": 0.01, "outputs": [True, g.chance()]}
        g.result(*g.SimplifiedLayerNormalization(g.data(shape), g.random(*shape[axis:]), **attrs))

    check_cases(check, build, 20, **SINGLE)


def test_embedding_with_each_optional_part(check):
    def build(g):
        batch, tokens = g.between(1, 3), g.between(1, 6)

        def ids(limit, rows=batch):
            return g.input(np.int32(g.rng.integers(0, limit, (rows, tokens))), [None, "tokens"])

        segments = (ids(2), g.random(2, 8)) if g.chance() else (None, None)
        mask = np.int32(np.arange(tokens) < g.rng.integers(1, 7, (batch, 1)))
        operands = [ids(9), segments[0], g.random(9, 8), g.random(7, 8), segments[1]]
        operands += [g.random(8), g.random(8), g.input(mask) if g.chance() else None]
        operands += [ids(7, g.pick([1, batch])) if g.chance() else None]
        g.result(*microsoft(g, "EmbedLayerNormalization", *operands, outputs=g.between(2, 3)))

    check_cases(check, build, 30, **SINGLE)


def test_fused_matmul_with_each_transposition(check):
    def build(g):
        batch, attrs, operands = g.sizes(0, 2, may_be_empty=False), {}, []
        for name, matrix in (("A", [2, 3]), ("B", [3, 4])):
            attrs[f"trans{name}"] = swaps = g.between(0, 1)
            attrs[f"transBatch{name}"] = moves = g.between(0, 1) if batch else 0
            rows, columns = matrix[::-1] if swaps else matrix
            operands.append(g.data([rows, *batch, columns] if moves else [*batch, rows, columns]))
        g.result(microsoft(g, "FusedMatMul", *operands, alpha=g.pick([1.0, 0.3]), **attrs))

    check_cases(check, build, 40, **SINGLE)


def test_fused_conv_is_one_node_with_each_activation(check):
    activations = {"Relu": [], "Tanh": [], "Sigmoid": [], "LeakyRelu": [0.3]}
    activations |= {"Clip": [-0.5, 2.0], "HardSigmoid": [0.3, 0.4]}
    for name, settings in activations.items():
        g = Graph()
        attrs = {"activation": name, "group": 2, "pads": [1] * 4, "strides": [1, 2]}
        attrs |= {"activation_params": settings} if settings else {}
        operands = [g.input(g.random(2, 4, 5, 6), ["n", 4, 5, 6]), g.random(6, 2, 3, 3)]
        residual = g.input(g.random(2, 6, 5, 3), ["n", 6, 5, 3])
        g.output(microsoft(g, "FusedConv", *operands, g.random(6), residual, **attrs))
        check.optimizes(g, {"Conv": 1, "Transpose": 3})


def test_fused_gemm_with_each_activation(check):
    activations = {"Relu": {}, "Softplus": {}, "Softsign": {}, "Elu": {"alpha": 0.5}}
    activations |= {"Selu": {"alpha": 1.5, "gamma": 0.7}, "ThresholdedRelu": {"alpha": 0.2}}
    activations |= {"HardSigmoid": {"alpha": 0.3, "beta": 0.4}}
    for name, settings in activations.items():
        g = Graph()
        attrs = {f"activation_{key}": value for key, value in settings.items()}
        attrs |= {"activation": name, "alpha": 0.5, "beta": 2.0, "transB": 1}
        operands = g.input(g.random(3, 4)), g.random(5, 4), g.random(5)
        check.add(g.output(microsoft(g, "FusedGemm", *operands, **attrs)))
    check.run()


def test_a_product_takes_in_the_bias_and_the_skip_and_shapes_flow_on(check):
    g = Graph(opset=17)
    x = g.input(g.random(2, 3, 8), ["batch", "tokens", 8])
    inner = microsoft(g, "BiasGelu", g.MatMul(x, g.random(8, 16)), g.random(16))
    rows = [g.random(8) for _ in range(3)]
    g.output(microsoft(g, "SkipLayerNormalization", g.MatMul(inner, g.random(16, 8)), x, *rows))

    check.fires(g, "expand-operator", {"MatMul": 2, "LayerNormalization": 1})
    assert inferred_shape(check, g) == ["batch", "tokens", 8]


def test_they_work_in_a_branch_and_after_it(check):
    g = Graph(opset=17)
    x, taken, other = g.input(g.random(2, 4)), g.body(), g.body()
    taken.output(microsoft(taken, "FusedMatMul", x, g.random(4, 4), transB=1))
    other.output(microsoft(other, "Gelu", x))
    result = g.If(g.input(True), then_branch=taken, else_branch=other)
    check(g.output(microsoft(g, "FusedMatMul", result, g.random(2, 3), transA=1)))


def test_only_some_take_an_input_of_unknown_rank(check):
    def after_reshape(op, *operands):
        g = Graph()
        x = g.Reshape(g.input(g.random(8)), g.input([2, 4], ["rank"]))
        return g.output(microsoft(g, op, x, *operands))

    check(after_reshape("FastGelu"))
    check.refuses(after_reshape("FusedMatMul", np.eye(4, dtype="f")), "as the model loads")


def test_what_cannot_be_expanded_is_refused_by_name(check):
    g = Graph()
    g.output(microsoft(g, "FusedGemm", g.input(g.random(2, 2)), g.random(2, 2), activation="Add"))
    check.refuses(g, 'the activation "Add" is not supported')

    g = Graph()
    check.refuses(
        g.output(microsoft(g, "BiasGelu", g.input(g.random(2, 3)), g.random(4))), "BiasGelu"
    )
