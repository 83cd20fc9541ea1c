"""The accuracy, size and speed of offline packs.

    python -m benchmarks.packs [SECTION ...]

The first run describes the sets with the pack's model, as a server would, and their test photos
with the pack's graph; later ones read the cache. Weights were fitted on the odd species of each
test set.
"""

import argparse
import os

from benchmarks.packs import accuracy, size, speed
from leafwise_worker.runtime.runner import use_one_thread

SECTIONS = {
    section.__name__: section
    for section in (
        accuracy.wild,
        accuracy.wild_to_paper,
        accuracy.paper,
        accuracy.silhouettes,
        size.size,
        speed.speed,
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()}")
    use_one_thread()
    os.environ["LEAFWISE_MODEL"] = accuracy.MODEL.id
    for name in options.sections or SECTIONS:
        print(f"\n{name}: {SECTIONS[name].__doc__}", flush=True)
        SECTIONS[name]()


if __name__ == "__main__":
    main()
