"""A gathered region against one imported from a folder of the same photos, on fresh installs.

A loopback server has four fifths of `wild-trees`, and the rest are identified in each region.
"""

import json
import os
import tempfile
from contextlib import closing
from pathlib import Path

from leafwise.settings import Settings
from tests.support.client import names
from tests.support.inaturalist import MUNICH, unpaced
from tests.support.local import Local

HELD_OUT_EVERY = 5
HOUR = 3600


def gather(admin, _library):
    return admin.post("gatherings", json={"region": "munich", "lat": MUNICH[0], "lon": MUNICH[1]})


def import_folder(admin, library):
    admin.create_region("munich")
    files = {f"{path.parent.name}/{path.name}": path.read_bytes() for path in library}
    return admin.upload_set(files, region="munich")


def score(fill, settings, library, queries):
    with (
        tempfile.TemporaryDirectory() as home,
        closing(Local(Settings(home=home, **settings))) as local,
    ):
        report = local.admin.follow(fill(local.admin, library), HOUR)["report"]
        answers = [
            (path.parent.name, names(local.admin.identify(path.read_bytes(), region="munich")))
            for path in queries
        ]
    return {
        "imported": report["imported"],
        "skipped": [each["reason"] for each in report["skipped"]],
        "index": report["index"]["status"],
        "top1": sum(truth in found[:1] for truth, found in answers) / len(answers),
        "top5": sum(truth in found for truth, found in answers) / len(answers),
    }


def main():
    folder = Path(os.environ["LEAFWISE_TEST_DATA"]) / "wild-trees"
    photos = sorted(folder.glob("*/*.jpg"))
    queries = photos[::HELD_OUT_EVERY]
    library = sorted(set(photos) - set(queries))
    with unpaced() as fake:
        fake.add_folder(folder, keep=lambda path: path not in queries)
        settings = fake.settings | {"client_rate_limit": "off"}
        gathered, imported = (score(f, settings, library, queries) for f in (gather, import_folder))
    points = 100 * (gathered["top1"] - imported["top1"])
    figures = {"queries": len(queries), "gathered": gathered, "imported": imported}
    print(json.dumps(figures | {"top1_points": points}))


if __name__ == "__main__":
    main()
