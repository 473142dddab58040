"""Models as the converters of scikit-learn, XGBoost and LightGBM write them."""

import types

import lightgbm
import numpy as np
import onnxmltools
import pytest
import skl2onnx
import xgboost
from graphs import strings
from onnxmltools.convert.common.data_types import FloatTensorType
from sklearn import ensemble, impute, linear_model, neighbors, pipeline, preprocessing, svm, tree
from sklearn.feature_extraction import FeatureHasher, text
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

RNG = np.random.default_rng(0)
X = RNG.standard_normal((200, 6)).astype(np.float32)
X[:, 5] = RNG.integers(0, 8, 200)
SCORE = X[:, 0] + X[:, 1] * X[:, 2] + X[:, 5] % 3 - 1
GAPS = np.where(RNG.random(X.shape) < 0.1, np.float32(np.nan), X)


def classes(count):
    return np.digitize(SCORE, [0] if count == 2 else [-0.7, 0.7])


def compare(check, model, x):
    check(types.SimpleNamespace(model=lambda: model, feeds={model.graph.input[0].name: x}))


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize(
    "estimator",
    [
        tree.DecisionTreeClassifier(random_state=0),
        ensemble.RandomForestClassifier(11, min_samples_leaf=3, random_state=0),
        ensemble.GradientBoostingClassifier(n_estimators=10, random_state=0),
        linear_model.LogisticRegression(),
        svm.SVC(),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_scikit_learn_classifiers(check, estimator, count):
    steps = pipeline.make_pipeline(
        impute.SimpleImputer(), preprocessing.StandardScaler(), estimator
    )
    steps.fit(GAPS[:150], np.array(["low", "mid", "high"])[classes(count)[:150]])
    compare(check, skl2onnx.to_onnx(steps, X), GAPS)


@pytest.mark.parametrize(
    "estimator",
    [
        ensemble.ExtraTreesRegressor(10, random_state=0),
        ensemble.GradientBoostingRegressor(n_estimators=10, random_state=0),
        linear_model.Ridge(),
        svm.SVR(),
        preprocessing.KBinsDiscretizer(3, encode="onehot-dense", strategy="uniform"),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_other_scikit_learn_models(check, estimator):
    compare(check, skl2onnx.to_onnx(estimator.fit(X[:150], SCORE[:150]), X), X)


@pytest.mark.parametrize(
    "estimator",
    [
        neighbors.KNeighborsRegressor(3, weights="distance"),
        neighbors.KNeighborsClassifier(3),
        GaussianProcessRegressor(kernels.RBF(2.0), alpha=0.1, optimizer=None),
        GaussianProcessRegressor(kernels.RationalQuadratic(), alpha=0.1, optimizer=None),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_models_that_measure_distances(check, estimator):
    x = X.astype(np.float64) if isinstance(estimator, GaussianProcessRegressor) else X
    estimator.fit(x[:150], classes(3)[:150])
    model = skl2onnx.to_onnx(estimator, x, options={"optim": "cdist"})
    assert "CDist" in {node.op_type for node in model.graph.node}
    compare(check, model, x[150:])


SENTENCES = strings(
    [
        "The rain in Spain, they say, stays mainly in the plain.",
        "Ça, c'est déjà l'été à Zürich! Größe 42",
        "日本語の テキスト and ΕΛΛΗΝΙΚΆ too",
        "the sun\tand the RAIN;\nno_rain?",
        "",
        "a b",
    ]
)


@pytest.mark.parametrize(
    ("vectorizer", "options"),
    [
        (text.CountVectorizer(), {}),
        (text.CountVectorizer(binary=True, stop_words=["the", "in"]), {}),
        (text.CountVectorizer(analyzer="char", ngram_range=(1, 2), lowercase=False), {}),
        (text.TfidfVectorizer(ngram_range=(1, 3), sublinear_tf=True), {}),
        (text.TfidfVectorizer(token_pattern=r"\b[a-z]{2,}\b"), {}),
        (text.TfidfVectorizer(), {"tokenexp": r"[\pL\pN_]{2,}"}),
        (text.TfidfVectorizer(), {"separators": [" ", "[.,;?!]", r"\s"]}),
    ],
)
def test_text_pipelines(check, vectorizer, options):
    steps = pipeline.make_pipeline(vectorizer, linear_model.LogisticRegression())
    steps.fit(SENTENCES[:4], [0, 1, 1, 0])

    # ONNX Runtime changes case through the C library, and few machines have its default locale.
    options = {id(vectorizer): options | {"locale": "C.UTF-8"}}
    compare(check, skl2onnx.to_onnx(steps, SENTENCES[:, None], options=options), SENTENCES[:, None])


def test_hashed_features(check):
    words = strings([["rain", "été"], ["日本語", ""], ["a", "a"]])
    compare(check, skl2onnx.to_onnx(FeatureHasher(8, input_type="string").fit(words), words), words)


def test_categories_of_strings(check):
    x = strings(["red", "green", "blue"])[RNG.integers(0, 3, (30, 2))]
    for encoder in [preprocessing.OneHotEncoder(), preprocessing.OrdinalEncoder()]:
        compare(check, skl2onnx.to_onnx(encoder.fit(x), x), x)


@pytest.mark.parametrize("count", [None, 2, 3])
def test_xgboost(check, count):
    kind = xgboost.XGBClassifier if count else xgboost.XGBRegressor
    fitted = kind(n_estimators=12, n_jobs=1).fit(GAPS, classes(count) if count else SCORE)
    inputs = [("x", FloatTensorType([None, 6]))]
    compare(check, onnxmltools.convert_xgboost(fitted, initial_types=inputs), GAPS)


@pytest.mark.parametrize("count", [None, 2, 3])
def test_lightgbm_with_a_categorical_feature(check, count):
    kind = lightgbm.LGBMClassifier if count else lightgbm.LGBMRegressor
    estimator = kind(n_estimators=12, n_jobs=1, verbose=-1, min_data_per_group=5, cat_smooth=1)
    estimator.fit(GAPS, classes(count) if count else SCORE, categorical_feature=[5])
    inputs = [("x", FloatTensorType([None, 6]))]
    compare(check, onnxmltools.convert_lightgbm(estimator, initial_types=inputs), GAPS)
