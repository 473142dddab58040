"""Exports of scikit-learn, LightGBM and XGBoost score tables as those libraries do."""

import csv
import io
import json

import lightgbm
import numpy as np
import onnxmltools
import pytest
import xgboost
from onnxmltools.convert.common import data_types as converter_types
from skl2onnx import convert_sklearn, to_onnx
from skl2onnx.common.data_types import FloatTensorType, Int64TensorType, StringTensorType
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import runnel

RNG = np.random.default_rng(0)
FEATURES = RNG.standard_normal((200, 3)).astype(np.float32)
CLASSES = FEATURES.argmax(1)
NAMES = ["p", "q", "r"]


def as_csv(header, rows):
    file = io.StringIO()
    csv.writer(file).writerows([header, *rows])
    file.seek(0)
    return file


def score(model, table, **options):
    scorer = runnel.TableScorer(model.SerializeToString())
    header, *rows = csv.reader(io.StringIO("".join(scorer.score(table, **options))))
    return header, np.array(rows)


def assert_classifies_alike(rows, classifier, features):
    assert rows[:, 0].tolist() == [str(label) for label in classifier.predict(features)]
    expected = classifier.predict_proba(features)
    np.testing.assert_allclose(rows[:, 1:].astype(float), expected, atol=1e-5)


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_boosted_trees_take_columns_by_name_and_empty_cells_as_missing(library):
    features = np.where(RNG.random(FEATURES.shape) < 0.1, np.nan, FEATURES)
    classifier = {
        "lightgbm": lightgbm.LGBMClassifier(n_estimators=5, n_jobs=1, verbose=-1),
        "xgboost": xgboost.XGBClassifier(n_estimators=5, n_jobs=1),
    }[library].fit(features, CLASSES)
    types = [("input", converter_types.FloatTensorType([None, 3]))]
    model = getattr(onnxmltools, f"convert_{library}")(classifier, initial_types=types)

    cells = [["id", *("" if np.isnan(x) else x for x in row[::-1])] for row in features]
    header, rows = score(model, as_csv(["id", *NAMES[::-1]], cells), columns=NAMES)
    assert header == ["label", "probabilities_0", "probabilities_1", "probabilities_2"]
    assert_classifies_alike(rows, classifier, features)


def test_a_pipeline_takes_an_input_for_each_column(tmp_path):
    cities = RNG.choice(["Köln", "Paris, TX"], len(FEATURES)).tolist()
    people = np.array(
        [*zip(CLASSES.tolist(), FEATURES[:, 0].tolist(), cities, strict=True)], object
    )
    parts = [("n", "passthrough", [0]), ("x", "passthrough", [1]), ("c", OneHotEncoder(), [2])]
    classifier = make_pipeline(ColumnTransformer(parts), LogisticRegression())
    classifier.fit(people, np.where(FEATURES[:, 1] > 0, "yes", "no"))

    names = ["age", "net income (k)", "city"]
    kinds = [Int64TensorType, FloatTensorType, StringTensorType]
    types = [(name, kind([None, 1])) for name, kind in zip(names, kinds, strict=True)]
    model = convert_sklearn(classifier, initial_types=types)

    (tmp_path / "people.csv").write_text(as_csv(names, people).read())
    header, rows = score(model, tmp_path / "people.csv")
    assert header == ["output_label", "output_probability_no", "output_probability_yes"]
    assert_classifies_alike(rows, classifier, people)

    people[77, 2] = "Atlantis"
    with pytest.raises(runnel.InputError, match=r"line 79: .*OneHotEncoder"):
        score(model, as_csv(names, people))


def test_a_text_pipeline_takes_one_column():
    texts = ["good film", "bad film", "good, very good", "so bad"]
    classifier = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(texts, [1, 0, 1, 0])
    model = convert_sklearn(classifier, initial_types=[("input", StringTensorType([None]))])
    _, rows = score(model, as_csv(["id", "review"], enumerate(texts)), columns="review")
    assert_classifies_alike(rows, classifier, texts)


def test_a_regressor_gives_json_lines():
    regressor = LinearRegression().fit(FEATURES, FEATURES[:, :2] * 2)
    scorer = runnel.TableScorer(to_onnx(regressor, FEATURES[:1]).SerializeToString())
    with pytest.warns(UserWarning, match="taken in their order"):
        lines = "".join(scorer.score(as_csv(NAMES, FEATURES), format="jsonl")).splitlines()

    results = [json.loads(line)["variable"] for line in lines]
    np.testing.assert_allclose(results, regressor.predict(FEATURES), atol=1e-5)
    with pytest.raises(runnel.InputError, match="format must be"):
        next(scorer.score(io.BytesIO(), format="xlsx"))


@pytest.mark.parametrize("has_maps", [True, False])
def test_a_row_whose_scores_are_nan_gets_no_label(has_maps):
    classifier = LogisticRegression().fit(FEATURES, CLASSES)
    model = to_onnx(classifier, FEATURES[:1], options={"zipmap": has_maps})
    table = as_csv(["id", *NAMES], [["a", 0, 0, 9], ["b", 0, "", 9]])

    with pytest.warns(UserWarning, match="NaN for 1 of the rows"):
        _, rows = score(model, table, columns=NAMES, keep="id", output=model.graph.output[0].name)
    assert rows.tolist() == [["a", "2"], ["b", ""]]
