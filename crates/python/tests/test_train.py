import io
import multiprocessing
import pickle
import signal
import subprocess
import sys
import threading

import mlkit
import numpy as np
import pandas as pd
import polars as pl
import pyarrow.csv
import pytest

READERS = {
    "path": lambda path: path,
    "paths": lambda path: [str(path)],
    "pandas": lambda path: pd.read_csv(path).set_axis(pd.RangeIndex(len(pd.read_csv(path)))[::-1]),
    "categories": lambda path: pd.read_csv(path, dtype={"carrier": "category"}),
    "polars": lambda path: pl.read_csv(path, try_parse_dates=True),
    "arrow": pyarrow.csv.read_csv,
}


@pytest.fixture(scope="module")
def model(deliveries):
    return mlkit.train(deliveries, label="late")


@pytest.fixture(scope="module")
def frame(deliveries):
    return pd.read_csv(deliveries)


@pytest.mark.parametrize("reader", READERS.values(), ids=READERS)
def test_every_form_of_a_table_gives_the_same_model_and_predictions(reader, deliveries, model):
    table = reader(deliveries)
    wanted = model.predict_proba(deliveries)
    np.testing.assert_array_equal(model.predict_proba(table), wanted)
    np.testing.assert_allclose(mlkit.train(table, "late").predict_proba(table), wanted, atol=1e-6)


def test_the_file_is_the_one_that_the_command_writes(model, deliveries, command, tmp_path):
    model.save(tmp_path / "ours")
    command("train", deliveries, "--label", "late", "--out", tmp_path / "theirs")
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes()

    printed = pd.read_csv(io.StringIO(command("predict", tmp_path / "ours", deliveries)))
    assert list(mlkit.load(tmp_path / "theirs").predict(deliveries)) == list(printed.prediction)


@pytest.mark.parametrize(
    "labels", [[0, 1], [-1.5, 2.5], [False, True], ["01", "02"], ["1", "2"], [3, 20, 100]], ids=str
)
def test_predictions_have_the_type_of_the_labels(labels):
    keys = np.arange(300) % len(labels)
    table = pd.DataFrame({"x": keys + np.random.default_rng(0).normal(0, 0.4, 300)})
    table["y"] = np.array(labels)[keys]
    model = mlkit.train(table, "y", task="classification")
    assert [(type(it), it) for it in model.classes.tolist()] == [(type(it), it) for it in labels]
    assert (model.predict(table) == table.y).mean() > 0.7


def test_whole_floats_are_numbers_too():
    table = pd.DataFrame({"x": np.arange(100) % 7, "y": np.arange(100) % 7 // 4 * 1.0})
    assert (mlkit.train(table, "y").predict(table) == table.y).all()


def test_a_regression_predicts_numbers(frame):
    model = mlkit.train(frame, "distance_km", ignore="note")
    error = model.predict(frame) - frame.distance_km
    assert model.evaluate(frame)["mae"] == pytest.approx(error.abs().mean())
    assert model.predict_row(frame.iloc[0].to_dict()) == pytest.approx(model.predict(frame)[0])
    with pytest.raises(mlkit.ModelError, match="no probabilities"):
        model.predict_proba(frame)


def test_contributions_add_up_to_the_log_odds(model, frame):
    why, probability = model.explain(frame), model.predict_proba(frame)[:, 1]
    assert list(why.contributions) == model.inputs
    np.testing.assert_allclose(why.base + sum(why.contributions.values()), why.score, atol=1e-4)
    np.testing.assert_allclose(1 / (1 + np.exp(-why.score)), probability, atol=1e-5)


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, pd.NaT, ""], ids=repr)
def test_a_row_gives_what_a_table_does(model, frame, gap):
    table = frame.head(50).assign(weight_kg=np.nan, shipped=lambda it: pd.to_datetime(it.shipped))
    rows = [row | {"weight_kg": gap} for row in table.to_dict("records")]
    assert [model.predict_row(row) for row in rows] == list(model.predict(table))
    each = [list(model.predict_proba_row(row).values()) for row in rows]
    np.testing.assert_array_equal(each, model.predict_proba(table))


def test_no_rows_give_no_predictions(model, frame):
    assert model.predict_proba(frame.head(0)).shape == (0, 2)


def test_a_skipped_row_keeps_its_place(model, frame):
    damaged = frame.head(3).astype({"distance_km": object}).assign(distance_km=["1", "far", "3"])
    with pytest.raises(mlkit.DataError) as caught:
        model.predict(damaged)
    assert (caught.value.row, caught.value.column) == (2, "distance_km")

    with pytest.warns(UserWarning, match="1 bad rows"):
        probabilities = model.predict_proba(mlkit.Table(damaged, skip_bad_rows=True))
    assert probabilities.mask[:, 0].tolist() == [False, True, False]


def test_what_is_left_out_or_leaks_is_said(frame):
    with pytest.warns(UserWarning) as said:
        mlkit.train(frame.assign(told=frame.late, late=frame.late.where(frame.index > 4)), "late")
    assert [str(it.message)[:22] for it in said] == [
        "left out 5 rows with n",
        "`told` alone gives the",
    ]


def test_errors_have_a_class_and_a_place(deliveries, tmp_path):
    ragged = tmp_path / "ragged.csv"
    ragged.write_text("x,y\n" + "1,a\n2,b\n" * 20 + "3,a,b\n")
    cases = [
        (lambda: mlkit.train(ragged, "y"), mlkit.DataError, {"file": str(ragged), "line": 42}),
        (lambda: mlkit.train(deliveries, "lat"), mlkit.DataError, {"column": "lat"}),
        (lambda: mlkit.train(tmp_path / "no", "y"), FileNotFoundError, {"line": None}),
        (lambda: mlkit.train(deliveries), mlkit.SettingError, {}),
        (lambda: mlkit.train(deliveries, "late", passes=0), mlkit.SettingError, {}),
        (lambda: mlkit.train(pd.DataFrame({"y": [1, "a"]}), "y"), mlkit.DataError, {}),
        (lambda: mlkit.load(ragged), mlkit.ModelError, {"file": str(ragged)}),
    ]
    for call, kind, place in cases:
        with pytest.raises(kind) as caught:
            call()
        copy = pickle.loads(pickle.dumps(caught.value))
        assert {name: getattr(copy, name) for name in place} == place


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_model_works_in_other_processes(model, deliveries, start):
    with multiprocessing.get_context(start).Pool(1) as pool:
        assert pool.apply(model.evaluate, [deliveries]) == model.evaluate(deliveries)


def test_ctrl_c_stops_a_training_that_other_threads_run_beside(frame):
    # The signal can only be sent if the training has let go of the GIL.
    timer = threading.Timer(0.5, signal.raise_signal, [signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        mlkit.train(frame, "late", passes=2**31)
    assert mlkit.train(frame, "late", passes=np.int64(1)).summary["rows"] == len(frame)


def test_importing_needs_nothing_heavy():
    heavy = "{'torch', 'pyspark', 'pandas', 'pyarrow', 'sklearn', 'transformers'}"
    code = f"import sys, mlkit; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
