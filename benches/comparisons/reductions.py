"""Bandits, costs, labels and the other layers: `mlkit vw` beside Vowpal Wabbit.

Names of workloads as arguments run only those.
"""

from __future__ import annotations

import sys

from comparisons.vw import LOGISTIC, Workload, time_both

EXPLORE = "--cb_explore_adf -q ua -b 22"


def on_clicks(flags: str) -> Workload:
    return Workload("clicks", 200_000, f"{LOGISTIC} -b 22 {flags}")


WORKLOADS = {
    "bandit": Workload("bandit", 200_000, EXPLORE),
    "dsjson": Workload("decisions", 200_000, f"{EXPLORE} --dsjson"),
    "doubly-robust": Workload("bandit", 30_000, "--cb_adf --cb_type dr -q ua -b 22"),
    "bag": Workload("bandit", 30_000, f"{EXPLORE} --bag 4"),
    "cover": Workload("bandit", 30_000, f"{EXPLORE} --cover 3"),
    "softmax": Workload("bandit", 30_000, f"{EXPLORE} --softmax --lambda 10"),
    "squarecb": Workload("bandit", 30_000, f"{EXPLORE} --squarecb"),
    "regcb": Workload("bandit", 30_000, f"{EXPLORE} --regcb"),
    "conditional": Workload("conditional", 20_000, "--ccb_explore_adf -q ua -b 22"),
    "slates": Workload("slates", 20_000, "--slates -q ua -b 22"),
    "arms": Workload("arms", 100_000, "--cb_explore 10 -b 22"),
    "cbify": Workload("ten_classes", 100_000, "--cbify 10 -b 22"),
    "costs": Workload("costs", 100_000, "--csoaa 10 -b 22"),
    "candidates": Workload("candidates", 30_000, "--csoaa_ldf m -q ua -b 22"),
    "pairs": Workload("candidates", 30_000, "--wap_ldf m -b 22"),
    "tournament": Workload("ten_classes", 100_000, "--ect 10 -b 22"),
    "multilabel": Workload("tags", 30_000, "--multilabel_oaa 100 -b 22"),
    "label-tree": Workload("tags", 100_000, f"--plt 100 {LOGISTIC} -b 22"),
    "ftrl": on_clicks("--ftrl"),
    "coin": on_clicks("--coin"),
    "pistol": on_clicks("--pistol"),
    "low-rank": Workload("ratings", 200_000, "--lrq ui8 -b 22"),
    "hidden": on_clicks("--nn 8"),
    "bootstrap": on_clicks("--bootstrap 8"),
    "boosting": on_clicks("--boosting 8"),
    "confidence": on_clicks("--confidence"),
    "active": on_clicks("--active --simulation --mellowness 0.01"),
}

for chosen in sys.argv[1:] or WORKLOADS:
    time_both(chosen, WORKLOADS[chosen])
