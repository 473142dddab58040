"""The classical ML operators, on nodes that are built by hand."""

import itertools
import statistics

import numpy as np
import pytest
from graphs import Graph, strings
from onnx import numpy_helper

ML = "ai.onnx.ml"
MODES = ["BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"]
TRANSFORMS = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO"]
FEATURES = 5


def graph(seed=0, version=3):
    g = Graph(seed=seed)
    g.domains[ML] = version
    return g


def floats(g, count):
    return g.random(count).tolist()


def rows(g, count, dtype=np.float32):
    """Small whole numbers, so that they often meet a threshold exactly, and some missing ones."""
    x = g.rng.integers(-3, 4, (count, FEATURES)).astype(dtype)
    if x.dtype.kind == "f":
        x[g.rng.random(x.shape) < 0.15] = np.nan
    return g.input(x, ["n", FEATURES])


def forest(g, prefix, target_count):
    nodes, votes = [], []
    for tree in range(g.rng.integers(1, 20)):
        depths = [0]
        for node, depth in enumerate(depths):
            if depth > 5 or g.rng.random() < 0.25:
                nodes.append((tree, node, "LEAF", 0, 0.0, 0, 0, 0))
                votes += [(tree, node, target, g.rng.normal()) for target in range(target_count)]
            else:
                feature, threshold, tracks = g.rng.integers([0, -2, 0], [FEATURES, 3, 2]).tolist()
                test = str(g.rng.choice(MODES)), feature, float(threshold)
                nodes.append((tree, node, *test, len(depths), len(depths) + 1, tracks))
                depths += [depth + 1] * 2

    names = ["treeids", "nodeids", "modes", "featureids", "values", "truenodeids", "falsenodeids"]
    names = [f"nodes_{name}" for name in [*names, "missing_value_tracks_true"]]
    names += [f"{prefix}_{name}" for name in ["treeids", "nodeids", "ids", "weights"]]
    return dict(zip(names, [*zip(*nodes, strict=True), *zip(*votes, strict=True)], strict=True))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_forests_regress(check, dtype):
    for seed, aggregate in enumerate(["SUM", "AVERAGE", "MIN", "MAX"] * 5):
        g = graph(seed)
        targets = seed % 3 + 1
        attrs = forest(g, "target", targets) | {"base_values": floats(g, targets)}
        attrs |= {"n_targets": targets, "aggregate_function": aggregate}
        check.add(g.output(g.TreeEnsembleRegressor(rows(g, 70, dtype), domain=ML, **attrs)))
    check.run()


@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_forests_classify(check, dtype):
    for seed, transform in enumerate(TRANSFORMS * 3):
        g = graph(seed)
        labels = [{"classlabels_int64s": [7, -1, 3]}, {"classlabels_strings": list("cab")}][
            seed % 2
        ]
        attrs = forest(g, "class", 3) | labels | {"post_transform": transform}
        label, scores = g.TreeEnsembleClassifier(rows(g, 40, dtype), domain=ML, outputs=2, **attrs)
        check.add(g.output(label, scores, g.ZipMap(scores, domain=ML, **labels)))
    check.run()


def test_branches_test_membership(check):
    g = graph(version=5)
    tensors = {
        "nodes_modes": np.array([6, 0, 6], np.uint8),
        "nodes_splits": np.zeros(3, np.float32),
        "membership_values": np.array([3, -2, 1, np.nan, 0, np.nan], np.float32),
        "leaf_weights": g.random(4),
    }
    scores = g.TreeEnsemble(
        rows(g, 200),
        domain=ML,
        n_targets=2,
        tree_roots=[0],
        nodes_featureids=[0, 1, 2],
        nodes_truenodeids=[1, 0, 2],
        nodes_trueleafs=[0, 1, 1],
        nodes_falsenodeids=[2, 1, 3],
        nodes_falseleafs=[0, 1, 1],
        nodes_missing_value_tracks_true=[1, 0, 0],
        leaf_targetids=[0, 1, 1, 0],
        **{name: numpy_helper.from_array(array) for name, array in tensors.items()},
    )
    check(g.output(scores))


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("nodes_truenodeids", 0, "a tree has a cycle"),
        ("nodes_falsenodeids", 9999, "has a bad child"),
        ("nodes_featureids", FEATURES, "the trees need 6 features"),
        ("target_ids", 1, "has a bad leaf or target"),
    ],
)
def test_a_broken_forest_is_refused(check, name, value, message):
    g = graph()
    attrs = forest(g, "target", 1)
    attrs[name] = [value] * len(attrs[name])
    check.refuses(g.output(g.TreeEnsembleRegressor(rows(g, 2), domain=ML, **attrs)), message)


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_linear_models(check, transform):
    g = graph()
    x = g.input(g.random(50, 7))
    attrs = {"coefficients": floats(g, 21), "intercepts": floats(g, 3), "post_transform": transform}
    g.output(g.LinearRegressor(x, domain=ML, targets=3, **attrs))
    g.output(*g.LinearClassifier(x, domain=ML, outputs=2, classlabels_ints=[4, 2, 9], **attrs))
    check(g)


def test_probit_is_the_normal_quantile(check):
    g = graph()
    x = np.array([[1e-30], [1e-4], [0.3], [0.5], [0.9], [0.99999]], np.float32)
    g.output(g.LinearRegressor(g.input(x), domain=ML, coefficients=[1.0], post_transform="PROBIT"))
    exact = np.vectorize(statistics.NormalDist().inv_cdf)(x.astype(float))
    check(g, expected=[exact.astype(np.float32)], rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("kernel", ["LINEAR", "POLY", "RBF", "SIGMOID"])
def test_support_vector_machines(check, kernel):
    for classes, has_probabilities in itertools.product([2, 4], [False, True]):
        g = graph()
        x = g.input(g.random(40, 3))
        counts, pairs = [2, 3, 1, 4][:classes], classes * (classes - 1) // 2
        shared = {"kernel_type": kernel, "kernel_params": [0.2, 0.5, 3.0], "domain": ML}
        shared["support_vectors"] = floats(g, 3 * sum(counts))

        attrs = {"coefficients": floats(g, sum(counts)), "rho": [0.3], "n_supports": sum(counts)}
        g.output(g.SVMRegressor(x, one_class=int(has_probabilities), **shared, **attrs))

        attrs = {"coefficients": floats(g, (classes - 1) * sum(counts)), "rho": floats(g, pairs)}
        attrs |= {"vectors_per_class": counts, "classlabels_strings": list("wxyz")[:classes]}
        if has_probabilities:
            attrs |= {"prob_a": floats(g, pairs), "prob_b": floats(g, pairs)}
        check.add(g.output(*g.SVMClassifier(x, outputs=2, **shared, **attrs)))
    check.run()


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
def test_long_rows_are_normalized(check, dtype):
    g = graph()
    x = g.input((g.random(3, 601) * [[100], [0], [9]]).astype(dtype))
    check(g.output(*(g.Normalizer(x, domain=ML, norm=norm) for norm in ["MAX", "L1", "L2"])))


def test_features_are_prepared(check):
    g = graph()
    x, whole, gaps = g.input(g.random(6, FEATURES)), rows(g, 6, np.int64), rows(g, 6)
    for operand in (x, whole):
        g.output(g.Scaler(operand, domain=ML, offset=floats(g, 5), scale=floats(g, 5)))
        g.output(*(g.Normalizer(operand, domain=ML, norm=norm) for norm in ["MAX", "L1", "L2"]))
        g.output(g.ArrayFeatureExtractor(operand, [[4, 0], [0, 2]], domain=ML))
        g.output(g.FeatureVectorizer(operand, operand, domain=ML, inputdimensions=[3, 7]))
        g.output(g.OneHotEncoder(operand, domain=ML, cats_int64s=[1, -2, 0]))

    g.output(g.Binarizer(x, domain=ML, threshold=0.3))
    g.output(g.Imputer(whole, domain=ML, imputed_value_int64s=[9], replaced_value_int64=-1))
    g.output(
        g.Imputer(gaps, domain=ML, imputed_value_floats=floats(g, 5), replaced_value_float=np.nan)
    )
    check(g)


@pytest.mark.parametrize("version", [1, 4])
def test_categories_are_mapped(check, version):
    g = graph(version=version)
    words, numbers = g.input(strings(["b", "", "zz", "a"])), g.input(np.array([1, 7, -1, 0]))
    g.output(g.OneHotEncoder(words, domain=ML, cats_strings=["a", "b"]))
    g.output(g.CategoryMapper(words, domain=ML, cats_strings=["a", "b"], cats_int64s=[7, 1]))
    g.output(g.CategoryMapper(numbers, domain=ML, cats_strings=["a", "b"], cats_int64s=[7, 1]))

    if version == 1:
        g.output(g.LabelEncoder(words, domain=ML, classes_strings=["a", "b"], default_int64=5))
        g.output(g.LabelEncoder(numbers, domain=ML, classes_strings=["a", "b"], default_string="?"))
    else:
        reals = g.input(np.array([0.5, 2, np.nan], np.float32))
        g.output(g.LabelEncoder(words, domain=ML, keys_strings=["", "a"], values_floats=[1.5, 2.0]))
        g.output(g.LabelEncoder(reals, domain=ML, keys_floats=[np.nan, 0.5], values_int64s=[3, 4]))
    check(g)


def test_maps_become_rows(check):
    g = graph()
    by_word, by_number = g.container({"b": 2.5, "c": 1.0}), g.container({3: 1.5, 0: -2.0, 9: 4.0})
    g.output(g.DictVectorizer(by_word, domain=ML, string_vocabulary=["a", "b"]))
    g.output(g.CastMap(by_number, domain=ML))
    g.output(g.CastMap(by_number, domain=ML, cast_to="TO_INT64", map_form="SPARSE", max_map=5))
    check(g, expected=[np.float32([[0, 2.5]]), np.float32([[-2, 1.5, 4]]), [[-2, 0, 0, 1, 0]]])


def test_bad_columns_and_categories_are_refused(check):
    g = graph()
    check.refuses(
        g.output(g.ArrayFeatureExtractor(rows(g, 2), [5], domain=ML)), "index 5 is outside"
    )

    g = graph()
    g.output(g.OneHotEncoder(g.input(np.array([1, 2])), domain=ML, cats_int64s=[1], zeros=0))
    check.refuses(g, "element 1 is none of the categories")
