"""The accuracy and verdict figures of docs/research/recognition.md.

    python -m benchmarks.recognition [--model ID] [--every N] [SECTION ...]

The first run describes about 8,500 photos; later ones read `leafwise evaluate`'s cache. Figures
are top-1 / top-5, in per cent. Weights were fitted on the odd species of each test set.
"""

import argparse
import os

from benchmarks.recognition import accuracy, libraries, place, register, verdicts

SECTIONS = {
    section.__name__: section
    for section in (
        accuracy.pairings,
        accuracy.starter,
        accuracy.uneven,
        accuracy.several_photos,
        accuracy.depth,
        accuracy.within,
        accuracy.untouched,
        place.place,
        verdicts.verdicts,
        verdicts.no_plant,
        register.photo_check,
        libraries.audit,
        libraries.refit_checks,
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--model", metavar="ID")
    parser.add_argument("--every", metavar="N", help="thin Leafsnap's sets, for a slow model")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()}")
    given = {"LEAFWISE_MODEL": options.model, "LEAFWISE_TEST_EVERY": options.every}
    os.environ.update({name: value for name, value in given.items() if value})
    for name in options.sections or SECTIONS:
        print(f"\n{name}: {SECTIONS[name].__doc__}", flush=True)
        SECTIONS[name]()


if __name__ == "__main__":
    main()
