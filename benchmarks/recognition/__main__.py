"""The accuracy, calibration and robustness figures of docs/recognition.md.

    python -m benchmarks.recognition [--model ID] [SECTION ...]

The first run describes about 11,000 photos; later ones read `leafwise evaluate`'s cache. Figures
are top-1 / top-5. Settings were chosen on the odd species of each test set, in name order.
"""

import argparse
import os

from benchmarks.recognition import accuracy, doubt, libraries

SECTIONS = {
    section.__name__: section
    for section in (
        accuracy.pairings,
        accuracy.across,
        accuracy.within,
        accuracy.on_tree,
        accuracy.several_photos,
        doubt.doubt,
        doubt.starter,
        doubt.other_things,
        libraries.sides,
        libraries.mixed,
        libraries.shortlist,
        libraries.audit,
        libraries.refit_checks,
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--model", metavar="ID")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()}")
    if options.model:
        os.environ["LEAFWISE_MODEL"] = options.model
    for name in options.sections or SECTIONS:
        print(f"\n{name}: {SECTIONS[name].__doc__}", flush=True)
        SECTIONS[name]()


if __name__ == "__main__":
    main()
