"""Tables 2 and 3 of Liu et al. (2017) beside ours and Weka's. Fails if ours stray too far.

LEAFWISE_TEST_DATA=... python -m benchmarks.study_tables
"""

import json
import os
import sys
from pathlib import Path

from leafwise.study import CFSSelector, compare, read_table

LEARNERS = ("nb", "mlp", "knn", "c45")
WEKA_NAMES = {"nb": "NaiveBayes", "knn": "IBk", "c45": "J48"}
# Percent, in the order of LEARNERS: Table 2, then Table 3.
PAPER = {
    "letter": ((64, 82, 95, 88), (66, 78, 94, 87)),
    "optdigits": ((91, 98, 99, 91), (91, 97, 99, 90)),
    "pendigits": ((86, 94, 99, 97), (84, 94, 99, 96)),
    "segment": ((80, 96, 94, 97), (87, 94, 95, 96)),
}
FROM_WEKA, BELOW_PAPER = 1.5, 2


def main():
    folder = Path(os.environ["LEAFWISE_TEST_DATA"]) / "tables"
    reference = json.loads((folder / "weka-reference.json").read_text())["datasets"]
    misses = []
    for name, (table2, table3) in PAPER.items():
        result = compare(read_table(folder / f"{name}.arff"), CFSSelector())
        print(f"{name}: CFS keeps {result.selected:.1f} features")
        for learner, before, after in zip(LEARNERS, table2, table3, strict=True):
            ours = 100 * result.before[learner]
            if learner in WEKA_NAMES:
                weka = reference[name]["split_70_30"][WEKA_NAMES[learner]]["mean_accuracy_pct"]
                met, beside = abs(ours - weka) <= FROM_WEKA, f", Weka {weka:.1f}"
            else:
                met, beside = ours >= before - BELOW_PAPER, ""
            misses += [] if met else [f"{learner} on {name}"]
            print(
                f"  {learner:4}all: {ours:.1f} (paper {before}{beside});"
                f" after CFS: {100 * result.after[learner]:.1f} (paper {after})",
                flush=True,
            )
    sys.exit(f"Missed: {', '.join(misses)}" if misses else 0)


if __name__ == "__main__":
    main()
