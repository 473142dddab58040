"""Ensembles of scikit-learn's trees, fitted to seeded data and converted by skl2onnx.

Rounding hardly ever moves a row to another leaf, so the noise is zero and the results must be
exact. The leaves hold binary fractions, whose sum is the same in any order.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from skl2onnx import to_onnx
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier

from models.zoo.catalog import Entry
from models.zoo.reference import Array, Arrays

FEATURES = 30
FITTED_ROWS = 2000
RUN_ROWS = 1000
LEAF_STEP = 2**-10


def forest(entry: Entry, path: Path) -> list[Arrays]:
    """128 fully grown trees, which vote on 4 classes."""
    rows, classes = make_classification(
        FITTED_ROWS + RUN_ROWS, FEATURES, n_informative=10, n_classes=4, random_state=0
    )
    model = RandomForestClassifier(128, random_state=0)
    model.fit(rows[:FITTED_ROWS], classes[:FITTED_ROWS])
    return _convert(model, path, rows, {"zipmap": False})


def boosted(entry: Entry, path: Path) -> list[Arrays]:
    """300 trees of depth 6, whose sum is a number."""
    rows, values = make_friedman1(FITTED_ROWS + RUN_ROWS, FEATURES, noise=1, random_state=0)
    model = GradientBoostingRegressor(
        n_estimators=300,
        max_depth=6,
        max_features="sqrt",
        learning_rate=1 / 16,
        init="zero",
        random_state=0,
    )
    model.fit(rows[:FITTED_ROWS], values[:FITTED_ROWS])

    for tree in model.estimators_.flat:
        tree.tree_.value[:] = np.round(tree.tree_.value / LEAF_STEP) * LEAF_STEP
    return _convert(model, path, rows, None)


def _convert(model: Any, path: Path, rows: Array, options: dict[str, Any] | None) -> list[Arrays]:
    unseen = rows[FITTED_ROWS:].astype(np.float32)
    onnx.save(to_onnx(model, unseen, options=options), path)
    return [{"X": unseen}, {"X": unseen[:1]}]
