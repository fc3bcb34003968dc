"""Fit scikit-learn's model for a table on one thread, and print its time and test score as JSON.

Usage: python table_sklearn.py TRAIN TEST LABEL {auc,r2,accuracy} [TEXT_COLUMN]

Without a text column, the model is histogram gradient boosting with its defaults. With one, it is
logistic regression on the tf-idf of words and characters. Only fitting is timed.
"""

from __future__ import annotations

import json
import resource
import sys
import time

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from threadpoolctl import threadpool_limits


def boosting(categories: list[str], metric: str) -> Pipeline:
    codes = OrdinalEncoder(
        handle_unknown="use_encoded_value", unknown_value=np.nan, max_categories=255
    )
    kind = HistGradientBoostingRegressor if metric == "r2" else HistGradientBoostingClassifier
    return make_pipeline(
        ColumnTransformer([("categories", codes, categories)], remainder="passthrough"),
        kind(categorical_features=list(range(len(categories))) or None, random_state=0),
    )


def linear(text: str) -> Pipeline:
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    learner = LogisticRegression(C=10.0, solver="liblinear", dual=True, tol=0.01, random_state=0)
    return make_pipeline(
        ColumnTransformer([("words", words, text), ("characters", characters, text)]),
        OneVsRestClassifier(learner),
    )


def main(train_path: str, test_path: str, label: str, metric: str, text: str | None = None) -> None:
    train, test = (pd.read_csv(path, low_memory=False) for path in (train_path, test_path))
    labels, truth = train.pop(label), test.pop(label)
    categories = list(train.select_dtypes(exclude="number").columns)
    for frame in (train, test):
        frame[categories] = frame[categories].fillna("").astype(str)

    model = linear(text) if text else boosting(categories, metric)
    with threadpool_limits(1):
        start = time.perf_counter()
        model.fit(train, labels)
        seconds = time.perf_counter() - start
    if metric == "auc":
        quality = metrics.roc_auc_score(truth, model.predict_proba(test)[:, 1])
    else:
        quality = model.score(test, truth)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_mib = peak / 2 ** (20 if sys.platform == "darwin" else 10)
    print(json.dumps({"seconds": seconds, "peak_mib": peak_mib, "quality": quality}))


if __name__ == "__main__":
    main(*sys.argv[1:])
