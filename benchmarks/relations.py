"""Print relation extraction's F1 with simulated answers, for each way to spend the budget.

Usage: python benchmarks/relations.py [STRATEGY ...]

Figures are means of three seeds, and times are CPU seconds.
"""

import runpy
import sys
import time
from pathlib import Path

import numpy as np

from lfkit.extraction import RelationExtractor, RelationOracle

SHARED = Path(__file__).resolve().parents[2] / "shared"
BUDGETS = {"spouse": 100, "semeval2010": 900}


def run(name, strategy, seed, score):
    folder, start = SHARED / "data" / "relations" / name, time.process_time()
    person, seeds = RelationOracle(folder / "truth.csv"), folder / "seeds.csv"
    extractor = RelationExtractor(relations=person.relations, random_state=seed)
    extractor.fit(folder / "sentences.csv", seeds=seeds if seeds.exists() else None)
    before = score(folder, extractor.relations_)["f1"]
    extractor.refine(BUDGETS[name], person, strategy=strategy)
    return before, score(folder, extractor.relations_)["f1"], time.process_time() - start


if __name__ == "__main__":
    if not SHARED.is_dir():
        sys.exit(f"The data must be in {SHARED}.")
    score = runpy.run_path(str(SHARED / "bench" / "score_tasks.py"))["relations"]
    for strategy in sys.argv[1:] or ["default", "uncertain", "random", "crowdgame"]:
        for name, budget in BUDGETS.items():
            before, after, seconds = np.mean([run(name, strategy, seed, score) for seed in range(3)], axis=0)
            print(
                f"{name:12} {strategy:10} F1 {before:.3f}, {after:.3f} with {budget} answers, {seconds:.1f} s",
                flush=True,
            )
