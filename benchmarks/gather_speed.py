"""What a gathering's time goes to, in one process, from a loopback server with slow downloads.

It should take no longer than importing the same photos from a folder, plus a second a request.
"""

import argparse
import json
import os
import tempfile
import time
from contextlib import closing
from pathlib import Path

from leafwise.settings import Settings
from leafwise.sources.inaturalist.photo_search import DEFAULT_PER_SPECIES
from leafwise.sources.pacing import REQUESTS_PER_SECOND
from leafwise_db.access.keys import Caller
from leafwise_db.library import gatherings, leaf_sets
from leafwise_db.operations.leaf_sets import gather, start_import
from leafwise_worker.runtime import inline
from leafwise_worker.runtime.startup import open_install
from tests.support.inaturalist import MUNICH, FakeINaturalist
from tests.support.leaves import write_folder

NAMES = ("Acer platanoides", "Betula pendula", "Tilia cordata", "Ulmus glabra", "Salix alba")

_ADMIN = Caller(None, "admin")


def timed(fake, queue):
    with tempfile.TemporaryDirectory() as home:
        settings = Settings(home=home, starter=False, **fake.settings)
        with closing(open_install(settings)) as context:
            start = time.perf_counter()
            report = inline.run_job(context, queue, 1, None)
            return time.perf_counter() - start, report["imported"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--delay", type=float, default=1.0, help="seconds before each photo")
    parser.add_argument("--species", type=int, default=3, choices=range(1, len(NAMES) + 1))
    options = parser.parse_args()
    folders = sorted((Path(os.environ["LEAFWISE_TEST_DATA"]) / "swedish").glob("*/"))
    photos = {
        f"{name}/{path.name}": path.read_bytes()
        for name, folder in zip(NAMES[: options.species], folders, strict=False)
        for path in sorted(folder.iterdir())[:DEFAULT_PER_SPECIES]
    }
    with FakeINaturalist() as fake, tempfile.TemporaryDirectory() as folder:
        for file, content in photos.items():
            fake.observe(file.split("/")[0], content, organs=["leaf"])
        fake.photo_delay = options.delay
        local = leaf_sets.ImportOrder("folder", path=str(write_folder(Path(folder), photos)))
        importing, imported = timed(fake, lambda tx: start_import(tx, _ADMIN, local, None))
        remote = gatherings.GatherOrder("munich", *MUNICH)
        gathering, gathered = timed(fake, lambda tx: gather(tx, _ADMIN, remote))
    limits = len(fake.asked("/v")) / REQUESTS_PER_SECOND
    figures = {
        "photos": {"imported": imported, "gathered": gathered},
        "seconds": {
            "importing": importing,
            "requests": limits,
            "gathering": gathering,
            "downloads_one_by_one": options.delay * len(fake.asked("/photos")),
        },
        "most_at_once": fake.most_at_once,
        "ratio": gathering / (importing + limits),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
