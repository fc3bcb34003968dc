#!/usr/bin/env python3
"""Record what Vowpal Wabbit 9.11.9 predicts on seeded examples, for the tests in ../learner.

Needs `pip install vowpalwabbit==9.11.9`. With --check, reruns it and compares with the recordings.
"""

import argparse
import itertools
import json
import math
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
EXAMPLES = 60
# Later predictions depend on every earlier update, so a sample of them pins the whole run.
KEEP_EVERY = 3

Json = dict[str, Any]


def make_example(rng: random.Random) -> Json:
    """An example with repeated features, values of many sizes and a label of each kind."""

    def features(names: list[str], most: int) -> list[tuple[str, float]]:
        picks = rng.choices(names, k=rng.randint(1, most))
        return [(name, rng.choice([1, 1, round(rng.gauss(0, 1.5), 2) or 1])) for name in picks]

    namespaces = [
        ("user", features([f"u{n}" for n in range(9)], 10)),
        ("item", features(["7", "12", "x", "y", "z"], 3)),
        ("ad", features(["p", "q", "r"], 2)),
        ("", features(["3", "w"], 1)),
        ("url", features(["u0", "v"], 2)),
    ]
    namespaces = namespaces[:1] + [entry for entry in namespaces[1:] if rng.random() < 0.7]
    signal = sum(value * math.sin(ord(name[-1])) for name, value in namespaces[0][1])
    signal += rng.gauss(0, 0.3)
    return {
        "real": round(signal, 2),
        "sign": 1 if signal > 0 else -1,
        "soft": round(math.tanh(signal), 1),
        "count": int(math.exp(signal / 2)),
        "class": int(abs(signal) * 7),
        "importance": rng.choice([1, 1, 1, 1, 0.25, 3, 20, 0]),
        "offset": round(rng.gauss(0, 0.5), 1),
        "namespaces": namespaces,
    }


@dataclass
class Case:
    """The same model in Vowpal Wabbit's flags and in mlkit's settings."""

    flags: str
    settings: Json = field(default_factory=dict)
    label: str = "real"
    reduction: Json | None = None
    hashing: Json = field(default_factory=dict)
    weighted: bool = True
    offsets: bool = False
    passes: int = 1

    def __add__(self, other: "Case") -> "Case":
        changed = {key: value for key, value in vars(other).items() if value != vars(Case(""))[key]}
        merged: Json = {
            "flags": f"{self.flags} {other.flags}".strip(),
            "settings": self.settings | other.settings,
        }
        return Case(**(vars(self) | changed | merged))


def option(name: str, value: float) -> Case:
    return Case(f"--{name} {value}", {name: value})


def rule(adaptive: bool, normalized: bool, invariant: bool) -> Case:
    parts = {"adaptive": adaptive, "normalized": normalized, "invariant": invariant}
    flags = " ".join(f"--{name}" for name, on in parts.items() if on) or "--sgd"
    start = {} if adaptive or normalized else {"initial_t": 1}
    # Larger plain steps overshoot, which magnifies rounding until no two programs agree.
    rate = 0.5 if invariant else 0.1 if adaptive else 0.002
    return Case(flags, {"rule": parts} | start) + option("learning_rate", rate)


def crosses(terms: list[str], permutations: bool = False, duplicates: bool = False) -> Case:
    flags = [f"--interactions {term}" for term in terms]
    flags += ["--permutations"] * permutations + ["--leave_duplicate_interactions"] * duplicates
    settings = {
        "terms": [list(term.encode()) for term in terms],
        "permutations": permutations,
        "keep_duplicates": duplicates,
    }
    return Case(" ".join(flags), {"crosses": settings})


def classes(count: int, output: str = "scores") -> Case:
    name, flag = (
        (f"one_against_all_{output}", f" --{output}") if output else ("one_against_all", "")
    )
    reduction = {"name": name, "settings": {"classes": count}}
    return Case(f"--oaa {count} --indexing 1{flag}", label="class", reduction=reduction)


def bits(count: int) -> Case:
    return Case(f"-b {count}", {"bits": count})


def loss(name: str, setting: str | Json, label: str = "real") -> Case:
    return Case(f"--loss_function {name}", {"loss": setting}, label)


SQUARED = loss("squared", "squared")
LOGISTIC = loss("logistic", "logistic", "sign")
HINGE = loss("hinge", "hinge", "sign")
POISSON = loss("poisson", "poisson", "count")
QUANTILE = loss("quantile --quantile_tau 0.3", {"quantile": {"tau": 0.3}})
EXPECTILE = loss("expectile --expectile_q 0.2", {"expectile": {"q": 0.2}})
RULES = [rule(*switches) for switches in itertools.product([False, True], repeat=3)]
PENALTIES = [option("l1", 0.01), option("l2", 0.05), option("l1", 0.003) + option("l2", 0.02)]


def update_cases() -> Iterator[Case]:
    yield Case("", weighted=False)
    for each in RULES:
        for objective in (SQUARED, LOGISTIC, HINGE, QUANTILE, EXPECTILE, POISSON):
            yield each + objective
        yield each + option("power_t", 0.3)
        yield each + option("initial_t", 4)
        yield each + bits(3) + crosses(["ui"]) + LOGISTIC
        yield each + PENALTIES[2]
    yield option("power_t", 0)
    yield option("power_t", 1)
    yield loss("classic", "classic") + option("learning_rate", 0.1)
    yield loss("logistic", "soft_logistic", "soft")
    yield LOGISTIC + option("learning_rate", 20)
    yield POISSON + option("learning_rate", 5)
    for penalty in PENALTIES:
        yield penalty
        yield penalty + LOGISTIC
    yield option("l2", 0.9) + Case("", weighted=False, passes=8)
    yield option("decay_learning_rate", 0.5) + Case("", passes=3)
    yield RULES[1] + option("decay_learning_rate", 0.5) + Case("", passes=3)


def score_cases() -> Iterator[Case]:
    yield LOGISTIC + Case("--link logistic", {"link": "logistic"})
    yield LOGISTIC + Case("--link glf1", {"link": "signed_logistic"})
    yield POISSON + Case("--link poisson", {"link": "poisson"})
    fixed = {"clip": {"fixed": {"min": -0.5, "max": 1}}}
    yield Case("--min_prediction -0.5 --max_prediction 1", fixed)
    yield Case("--min_prediction -1e30 --max_prediction 1e30", {"clip": "off"})
    yield Case("", offsets=True)
    yield Case("--noconstant", {"intercept": None})
    yield Case("--constant 0.7", {"initial_intercept": 0.7})
    yield bits(8) + Case("--initial_weight 0.1", {"initial_weights": {"constant": 0.1}})
    drawn = Case("--random_weights --random_seed 5", {"initial_weights": {"random": {"seed": 5}}})
    yield bits(8) + drawn
    yield bits(8) + drawn + classes(3)


def feature_cases() -> Iterator[Case]:
    # In a small table, a wrong index shows as a wrong collision.
    small = bits(7)
    yield bits(4) + Case("--hash_seed 9", hashing={"seed": 9}) + crosses(["ia"])
    yield bits(4) + Case("--hash all", hashing={"hash_numbers": True}) + crosses(["ia"])
    for terms in (["ui"], ["iu"], ["uu"], ["uia"], ["iui"], ["iii"], ["uiai"], ["aaii"], ["aaaa"]):
        yield small + crosses(terms)
    for terms in (["ui", "iu", "ai"], ["::"], [":i"], ["a:"], [":::"], [":a:"]):
        yield small + crosses(terms)
        yield small + crosses(terms, duplicates=True)
    for terms in (["uu"], ["iii", "aai"], ["::"]):
        yield small + crosses(terms, permutations=True)
    yield small + crosses(["ui"]) + Case("--ignore_linear u", {"crossed_only": list(b"u")})


def reduction_cases() -> Iterator[Case]:
    for objective in (SQUARED, LOGISTIC, HINGE):
        yield objective + Case("--binary", label="sign", reduction={"name": "binary"})
        yield objective + classes(3)
        yield objective + classes(9) + bits(6)
    for each in RULES:
        yield each + classes(5) + bits(6) + crosses(["ui"])
    for count in (2, 4, 8, 19):
        yield classes(count, "")
    for count in (3, 6):
        yield LOGISTIC + classes(count, "probabilities")
        yield classes(count) + PENALTIES[2]
        yield classes(count) + option("power_t", 0.3)
        yield classes(count) + option("initial_t", 4)
    yield classes(5) + option("l2", 0.5) + Case("", weighted=False)


def to_line(example: Json, case: Case) -> str:
    label = example[case.label]
    head = [label, example["importance"] if case.weighted else 1]
    if case.label == "class" and case.reduction:
        head[0] = label % case.reduction["settings"]["classes"] + 1
    if case.offsets:
        head.append(example["offset"])
    namespaces = (
        f"|{name} " + " ".join(f"{feature}:{value}" for feature, value in features)
        for name, features in example["namespaces"]
    )
    return " ".join([*map(str, head), *namespaces]) + "\n"


def record(case: Case, examples: list[Json]) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "data").write_text("".join(to_line(example, case) for example in examples))
        passes = f"-c --holdout_off --passes {case.passes}" if case.passes > 1 else ""
        flags = f"-d data -p predictions {passes} {case.flags}".split()
        command = [sys.executable, "-m", "vowpalwabbit", *flags]
        log = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stderr
        lines = Path(folder, "predictions").read_text().splitlines()
    step = KEEP_EVERY * case.passes
    summary = dict(re.findall(r"^(average loss|total feature number) = (\S+)", log, re.MULTILINE))
    return vars(case) | {
        "average_loss": float(summary["average loss"]),
        "features": int(summary["total feature number"]),
        "every": step,
        "predictions": [
            [float(word.rpartition(":")[2]) for word in line.split()]
            for line in lines[step - 1 :: step]
        ],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="compare instead of writing")
    check = parser.parse_args().check

    rng = random.Random(1)
    examples = [make_example(rng) for _ in range(EXAMPLES)]
    files = {"examples": examples}
    for name, cases in {
        "updates": update_cases(),
        "scores": score_cases(),
        "features": feature_cases(),
        "reductions": reduction_cases(),
    }.items():
        files[name] = [record(case, examples) for case in cases]

    for name, rows in files.items():
        path = HERE / f"{name}.jsonl"
        lines = [json.dumps(row, separators=(",", ":")) for row in rows]
        if not check:
            path.write_text("".join(line + "\n" for line in lines))
            continue
        recorded = [json.loads(line) for line in path.read_text().splitlines()]
        if not agree(recorded, [json.loads(line) for line in lines]):
            sys.exit(f"{path} differs from what Vowpal Wabbit gives now")


def agree(left: object, right: object) -> bool:
    """Equal but for rounding, which differs between processors and maths libraries."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(agree(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(agree, left, right))
    if isinstance(left, float) and isinstance(right, float):
        return math.isclose(left, right, rel_tol=1e-4, abs_tol=1e-4)
    return left == right


if __name__ == "__main__":
    main()
