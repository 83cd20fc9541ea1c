"""Selection by Eq. 4 against CFS, information gain and chance, for docs/research/liu2017.md.

LEAFWISE_TEST_DATA=... python -m benchmarks.study_experiment [tables] [within] [across]
"""

import os
import sys
from pathlib import Path

from leafwise.features import OUTLINE_CLASSES
from leafwise.study import read_table
from leafwise.study.datasets.table import feature_class
from leafwise.study.liu2017.experiment import RIVALS, selection_experiment

# What to train on, and what to test on if not the other 30%. Of leaves, only the outline is used.
# No Leafsnap set is split within itself: that would put shots of one leaf on both sides.
PARTS = {
    "tables": [
        (f"tables/{name}.arff", None) for name in ("letter", "optdigits", "pendigits", "segment")
    ],
    "within": [(name, None) for name in ("flavia-grey", "swedish", "kew-silhouettes")],
    "across": [("leafsnap-lab", "leafsnap-field")],
}


def cell(lead):
    text = f"{100 * lead['mean']:+.1f}".replace("-", "−")
    return f"**{text}**" if abs(lead["mean"]) > lead["margin"] else text


def main():
    data = Path(os.environ["LEAFWISE_TEST_DATA"])
    for part in sys.argv[1:] or PARTS:
        for train, test in PARTS[part]:
            table = read_table(data / train)
            if part != "tables":
                kinds = map(feature_class, table.names)
                table = table.columns([c for c, k in enumerate(kinds) if k in OUTLINE_CLASSES])
            learners = ("knn", "nb") if part == "tables" else ("knn",)
            report = selection_experiment(
                table, test and read_table(data / test), learners=learners
            )
            for result in report["results"]:
                cells = [
                    Path(train).stem + (f" → {test}" if test else ""),
                    result["learner"].upper(),
                    f"{result['size']:.0f} of {report['features']}",
                    *(f"{100 * result['accuracy'][method]:.1f}" for method in ("all", "tree")),
                    *(cell(result["lead"][rival]) for rival in RIVALS),
                ]
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
