"""A classifier and a regressor that follow scikit-learn's conventions.

`fit` on a data frame or a dense array trains the model of `mlkit.train`: a frame may hold text,
categories, dates and gaps. `partial_fit` then refines that model's weights. Sparse input, and
`partial_fit` with no `fit` before it, use a linear model of the numbers as they are.
"""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mlkit import _native
from mlkit._tables import files_of
from mlkit._training import Model
from mlkit.errors import DataError

__all__ = ["Classifier", "Regressor"]

_LABEL, _WEIGHT = "mlkit:y", "mlkit:sample_weight"
_LINEAR_PASSES = 10


class _Estimator(BaseEstimator):  # type: ignore[misc]
    model_: Model | _native.Incremental

    def __init__(
        self, *, linear: bool = False, passes: int | None = None, random_state: int = 0
    ) -> None:
        self.linear = linear
        self.passes = passes
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = not self.linear
        return tags

    def _fit(self, X: Any, y: NDArray[Any], weights: ArrayLike | None, classes: int | None) -> Self:
        for name in ("model_", "_refinement"):
            self.__dict__.pop(name, None)
        if self.linear or issparse(X):
            passes = _LINEAR_PASSES if self.passes is None else self.passes
            return self._learn(X, y, weights, classes, passes)
        files, numbers = self._labelled(X, y, weights, reset=True)
        settings = {
            "label": _LABEL,
            "task": "regression" if classes is None else "classification",
            "types": [(name, "number") for name in numbers],
            "weight": _WEIGHT,
            "passes": self.passes,
            "seed": self._seed(),
        }
        self.model_ = Model(_native.train(files, None, settings))
        return self

    def _learn(
        self, X: Any, y: NDArray[Any], weights: ArrayLike | None, classes: int | None, passes: int
    ) -> Self:
        model = getattr(self, "model_", None)
        if isinstance(model, Model):
            files, _ = self._labelled(X, y, weights, reset=False)
            refinement = getattr(self, "_refinement", None) or _native.Refinement(model._native)
            refinement.learn(files)
            self._refinement, self.model_ = refinement, Model(refinement.model())
            return self
        rows = self._matrix(X, reset=model is None)
        check_consistent_length(X, y)
        model = model or _native.Incremental.untrained(self.n_features_in_, classes, self._seed())
        checked = None if weights is None else _weights(weights, y)
        model.learn(rows, np.ascontiguousarray(y, dtype=float), checked, passes)
        self.model_ = model
        return self

    def _labelled(
        self, X: Any, y: NDArray[Any], weights: ArrayLike | None, reset: bool
    ) -> tuple[_native.Files, list[str]]:
        """The table with its labels and weights, and the columns that are known to be numbers."""
        table, columns = self._table(X, reset)
        check_consistent_length(X, y)
        extra = {_LABEL: y, _WEIGHT: np.ones(len(y)) if weights is None else _weights(weights, y)}
        return files_of(table, columns | extra), list(columns)

    def _scores(self, X: Any) -> NDArray[np.float64]:
        """Each row's number, or its probabilities, row after row."""
        check_is_fitted(self, "model_")
        if not isinstance(self.model_, Model):
            scores: NDArray[np.float64] = self.model_.predict(self._matrix(X, reset=False))
            return scores
        files = files_of(*self._table(X, reset=False))
        numbers, probabilities, _, _ = self.model_._native.predictions(files, False)
        return probabilities.astype(float) if len(self.model_.classes) else numbers

    def _table(self, X: Any, reset: bool) -> tuple[Any, dict[str, NDArray[Any]]]:
        """A frame as it is, or else the columns of an array."""
        has_names = all(isinstance(name, str) for name in getattr(X, "columns", [0]))
        if has_names and (reset or hasattr(self, "feature_names_in_")):
            return validate_data(self, X, reset=reset, skip_check_array=True), {}
        X = validate_data(
            self,
            X.toarray() if issparse(X) else X,
            reset=reset,
            dtype=[np.float64, np.float32],
            order="F",
            ensure_all_finite="allow-nan",
            ensure_min_samples=2 if reset else 1,
        )
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(X.shape[1])])
        return None, dict(zip(names, X.T, strict=True))

    def _matrix(self, X: Any, reset: bool) -> _native.Matrix:
        X = validate_data(self, X, reset=reset, accept_sparse="csr", dtype=np.float32, order="C")
        if not issparse(X):
            return X.reshape(-1), None
        columns = np.ascontiguousarray(X.indices, dtype=np.int32).view(np.uint32)
        return np.ascontiguousarray(X.data), (X.indptr.astype(np.uintp), columns)

    def _seed(self) -> int:
        seed: Any = self.random_state
        return int(seed.randint(2**31)) if hasattr(seed, "randint") else int(seed or 0)


class Classifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Predicts classes and their probabilities.

    Args:
        linear: Whether `fit` uses the linear model for dense input too.
        passes: The passes of `fit`. By default a table's are chosen, and the linear model makes 10.
        random_state: The seed of the splits and the shuffles.

    Attributes:
        classes_: The labels, in the order of their probabilities.
        model_: After `fit` on a table, an `mlkit.Model` of each label's position in `classes_`.
    """

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn afresh from these rows."""
        self.classes_, keys = np.unique(self._labels(y), return_inverse=True)
        if len(self.classes_) == 1:
            raise DataError("y has only one class; train on rows of at least two")
        return self._fit(X, keys, sample_weight, len(self.classes_))

    def partial_fit(
        self,
        X: Any,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Make one pass over these rows. The first call needs all the `classes` that will come."""
        labels = self._labels(y)
        if not hasattr(self, "model_"):
            if classes is None:
                raise DataError("classes must be passed on the first call to partial_fit")
            self.classes_ = np.unique(classes)
        elif classes is not None and not np.array_equal(self.classes_, np.unique(classes)):
            raise DataError(f"the classes were {self.classes_}, and cannot become {classes}")
        if len(unknown := np.setdiff1d(labels, self.classes_)):
            raise DataError(f"y has {unknown}, which are not among the classes {self.classes_}")
        keys = np.searchsorted(self.classes_, labels)
        return self._learn(X, keys, sample_weight, len(self.classes_), passes=1)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """For each row, the probability of each of `classes_`."""
        scores = self._scores(X).reshape(-1, len(self.classes_))
        probabilities: NDArray[np.float64] = scores / scores.sum(axis=1, keepdims=True)
        return probabilities

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class of each row."""
        best = self.predict_proba(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[best]
        return labels

    def _labels(self, y: ArrayLike) -> NDArray[Any]:
        labels: NDArray[Any] = _target(y, dtype=None)
        check_classification_targets(labels)
        return labels


class Regressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """Predicts a number. The arguments are those of `Classifier`.

    Attributes:
        model_: After `fit` on a table, an `mlkit.Model`.
    """

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn afresh from these rows."""
        return self._fit(X, _target(y, dtype=float), sample_weight, None)

    def partial_fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Make one pass over these rows. The first call's labels set the scale of the steps."""
        return self._learn(X, _target(y, dtype=float), sample_weight, None, passes=1)

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The number of each row."""
        return self._scores(X)


def _target(y: ArrayLike | None, dtype: type | None) -> NDArray[Any]:
    if y is None:
        raise DataError("fitting requires y to be passed, but the target y is None")
    checked = check_array(y, ensure_2d=False, dtype=dtype, order="C", input_name="y")
    target: NDArray[Any] = column_or_1d(checked, warn=True)
    return target


def _weights(weights: ArrayLike, y: NDArray[Any]) -> NDArray[np.float64]:
    checked: NDArray[np.float64] = check_array(weights, ensure_2d=False, dtype=float, order="C")
    if checked.shape != y.shape:
        raise DataError(f"sample_weight has the shape {checked.shape}, and y has {y.shape}")
    if not checked.any():
        raise DataError("sample_weight is all zero; at least one weight must be non-zero")
    return checked
