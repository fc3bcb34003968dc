import pickle

import numpy as np
import pandas as pd
import pytest
from mlkit.sklearn import Classifier, Regressor
from scipy import sparse
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

NOT_REPEATED = "a weight scales a row's step, which is not the same as shuffling in copies of it"
EXCEPTIONS = {
    "check_sample_weight_equivalence_on_dense_data": NOT_REPEATED,
    "check_sample_weight_equivalence_on_sparse_data": NOT_REPEATED,
}


@parametrize_with_checks(
    [Classifier(), Regressor(), Classifier(linear=True), Regressor(linear=True)],
    expected_failed_checks=lambda _: EXCEPTIONS,
)
def test_conventions(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def numbers():
    rng = np.random.default_rng(0)
    X = sparse.random_array((3000, 40), density=0.2, rng=rng).tocsr() * 1000
    return X, X @ rng.normal(size=40) + 5000


def test_a_frame_may_hold_text_dates_and_gaps(deliveries):
    frame = pd.read_csv(deliveries)
    y = frame.pop("late")
    assert cross_val_score(Classifier(), frame, y, scoring="roc_auc", cv=2).min() > 0.75


def test_sparse_and_dense_rows_are_learned_alike(numbers):
    X, y = numbers
    fitted = Regressor().fit(X, y)
    assert fitted.score(X, y) > 0.99
    dense = Regressor(linear=True).fit(X.toarray(), y).predict(X.toarray())
    np.testing.assert_allclose(dense, fitted.predict(X), rtol=1e-4)


def test_learning_goes_on_after_pickling(numbers):
    X, y = numbers[0], np.digitize(numbers[1], np.quantile(numbers[1], [0.33, 0.67]))
    unbroken = Classifier().partial_fit(X[:1], y[:1], classes=[0, 1, 2])
    resumed = pickle.loads(pickle.dumps(unbroken))
    for model in (unbroken, resumed):
        model.partial_fit(X[1:], y[1:])
    np.testing.assert_array_equal(resumed.predict_proba(X), unbroken.predict_proba(X))
    assert resumed.score(X, y) > 0.7


@pytest.mark.parametrize("classes", [None, 2, 4])
def test_a_model_of_a_table_gains_from_more_rows(numbers, classes):
    X, y = numbers[0].toarray(), numbers[1] + np.random.default_rng(0).normal(0, 500, 3000)
    y = np.digitize(y, np.quantile(y, np.arange(1, classes) / classes)) if classes else y
    model = (Classifier() if classes else Regressor()).fit(X[:100], y[:100])
    before = model.score(X[2000:], y[2000:])
    for start in range(100, 2000, 100):
        rows = slice(start, start + 100)
        model = pickle.loads(pickle.dumps(model)).partial_fit(X[rows], y[rows])
    assert model.score(X[2000:], y[2000:]) > before + 0.02
