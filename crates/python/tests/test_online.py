import pickle
import random

import mlkit
import pytest
import vowpalwabbit


def lines(label):
    rng = random.Random(0)
    towns = [rng.randrange(6) for _ in range(1500)]
    return [f"{label(town)} |u town{town} age:{rng.random():.2f} |a x" for town in towns]


def events():
    rng = random.Random(0)
    for _ in range(300):
        town, chosen = rng.randrange(3), rng.randrange(3)
        label = f"0:{-(town == chosen)}:0.33"
        yield [f"shared |u t{town}", *(f"{label * (ad == chosen)} |a ad{ad}" for ad in range(3))]


@pytest.mark.parametrize(
    ("flags", "examples", "as_theirs"),
    [
        ("-q ua", lines(lambda town: town / 2), lambda it: it),
        ("--oaa 3", lines(lambda town: town % 3 + 1), lambda it: it),
        ("--oaa 3 --probabilities --loss_function logistic", lines(lambda it: it % 3 + 1), list),
        ("--cb_explore_adf -q ua", list(events()), lambda pairs: [p for _, p in sorted(pairs)]),
    ],
    ids=["numbers", "classes", "probabilities", "bandit"],
)
def test_it_learns_what_vowpal_wabbit_does(flags, examples, as_theirs):
    ours, many = mlkit.OnlineLearner(flags), mlkit.OnlineLearner(flags.split())
    theirs = vowpalwabbit.Workspace(flags, quiet=True)
    assert [ours.learn(it) for it in examples] == many.learn_many(iter(examples))
    for example in examples:
        theirs.learn(example)
    for example in examples[:20]:
        assert as_theirs(ours.predict(example)) == pytest.approx(theirs.predict(example), abs=1e-3)


def test_it_goes_on_after_saving_or_pickling(tmp_path, command):
    examples, unbroken = lines(float), mlkit.OnlineLearner("-q ua")
    unbroken.learn_many(examples[:700])
    unbroken.save(tmp_path / "model")
    copies = [mlkit.OnlineLearner.load(tmp_path / "model"), pickle.loads(pickle.dumps(unbroken))]
    wanted = unbroken.learn_many(examples[700:])
    assert [copy.learn_many(examples[700:]) for copy in copies] == [wanted, wanted]

    frozen = pickle.loads(pickle.dumps(mlkit.OnlineLearner(["-i", tmp_path / "model", "-t"])))
    assert frozen.learn("9 |u town1") == frozen.learn("9 |u town1")
    assert "linear" in command("inspect", tmp_path / "model")


def test_a_dictionary_is_a_json_example():
    learner, text = pickle.loads(pickle.dumps(mlkit.OnlineLearner("--json"))), mlkit.OnlineLearner()
    for _ in range(3):
        assert learner.learn({"_label": 2, "u": {"age": 0.5}}) == text.learn("2 |u age:0.5")
    assert learner.average_loss == text.average_loss > 0


def test_a_bad_example_is_placed_and_teaches_nothing():
    learner = mlkit.OnlineLearner()
    for example in ["1 | a\n2 | a", "", "1 | a:1,5"]:
        with pytest.raises(mlkit.DataError):
            learner.learn(example)
    assert learner.predict("| a") == 0
    with pytest.raises(mlkit.DataError) as caught:
        learner.learn_many([*lines(float), "one | a"])
    assert caught.value.row == 1500
    with pytest.raises(mlkit.SettingError, match="no_such_flag"):
        mlkit.OnlineLearner("--no_such_flag")


def test_what_the_command_would_say_is_a_warning():
    with pytest.warns(UserWarning, match="negative class"):
        mlkit.OnlineLearner("--loss_function logistic").learn("0 | a")
