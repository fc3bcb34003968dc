"""Bandits, costs, labels and the other layers: `mlkit vw` beside Vowpal Wabbit.

Names of workloads as arguments run only those.
"""

from __future__ import annotations

import sys

from comparisons.vw import LOGISTIC, Workload, time_both

EXPLORE = "--cb_explore_adf -q ua -b 22"


def on(kind: str, rows: int, flags: str) -> Workload:
    return Workload(kind, rows, flags, script="make_vw_families.py")


def on_clicks(flags: str) -> Workload:
    return Workload("clicks", 200_000, f"{LOGISTIC} -b 22 {flags}")


WORKLOADS = {
    "bandit": on("bandit", 200_000, EXPLORE),
    "dsjson": on("decisions", 200_000, f"{EXPLORE} --dsjson"),
    "doubly-robust": on("bandit", 30_000, "--cb_adf --cb_type dr -q ua -b 22"),
    "bag": on("bandit", 30_000, f"{EXPLORE} --bag 4"),
    "cover": on("bandit", 30_000, f"{EXPLORE} --cover 3"),
    "softmax": on("bandit", 30_000, f"{EXPLORE} --softmax --lambda 10"),
    "squarecb": on("bandit", 30_000, f"{EXPLORE} --squarecb"),
    "regcb": on("bandit", 30_000, f"{EXPLORE} --regcb"),
    "conditional": on("conditional", 20_000, "--ccb_explore_adf -q ua -b 22"),
    "slates": on("slates", 20_000, "--slates -q ua -b 22"),
    "arms": on("arms", 100_000, "--cb_explore 10 -b 22"),
    "cbify": on("classes", 100_000, "--cbify 10 -b 22"),
    "costs": on("costs", 100_000, "--csoaa 10 -b 22"),
    "candidates": on("candidates", 30_000, "--csoaa_ldf m -q ua -b 22"),
    "pairs": on("candidates", 30_000, "--wap_ldf m -b 22"),
    "tournament": on("classes", 100_000, "--ect 10 -b 22"),
    "multilabel": on("tags", 30_000, "--multilabel_oaa 100 -b 22"),
    "label-tree": on("tags", 100_000, f"--plt 100 {LOGISTIC} -b 22"),
    "ftrl": on_clicks("--ftrl"),
    "coin": on_clicks("--coin"),
    "pistol": on_clicks("--pistol"),
    "low-rank": on("ratings", 200_000, "--lrq ui8 -b 22"),
    "hidden": on_clicks("--nn 8"),
    "bootstrap": on_clicks("--bootstrap 8"),
    "boosting": on_clicks("--boosting 8"),
    "confidence": on_clicks("--confidence"),
    "active": on_clicks("--active --simulation --mellowness 0.01"),
}

for chosen in sys.argv[1:] or WORKLOADS:
    time_both(chosen, WORKLOADS[chosen])
