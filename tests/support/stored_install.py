"""Makes the stored install of a release, which every later release must open.

    python -m tests.support.stored_install

Run it once for each release, and keep the files of the earlier ones as they are.
It holds drawn leaves only.
"""

import csv
import json
import tarfile
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from leafwise.imaging.drawing import SHAPES
from leafwise.settings import Settings
from leafwise_db.backup import saving
from leafwise_worker.search.describers import fetch_weights
from tests.support import leaves
from tests.support.client import names
from tests.support.local import Local

FOLDER = Path(__file__).parents[1] / "installs"
_SIZE = 160
_REGISTER = """tree_id,species,latitude,longitude,girth_cm,street
T-1,Tilia cordata 'Greenspire',48.137,11.575,120,Market Square
"""


def trees_of(admin):
    exported = admin.get("trees/export", params={"format": "csv"}).content.decode("utf-8-sig")
    return list(csv.DictReader(exported.splitlines()))


def _fill(local):
    """Fills a library, and returns what a later release must find."""
    admin = local.admin
    files = {
        f"{leaves.NAMES[shape]}/{seed}.jpg": leaves.photo(shape, seed, _SIZE)
        for shape in SHAPES[:3]
        for seed in range(2)
    }
    admin.import_set(files, credit="Drawn by Leafwise", licence="CC0")
    admin.create_region("north")
    app = admin.new_key("app", "phone")
    offered = leaves.photo(SHAPES[0], 5, _SIZE)
    contribution = app.contribute(offered, leaves.NAMES[SHAPES[0]], region="north")
    answered = app.identify(leaves.photo(SHAPES[1], 6, _SIZE))
    tree = {"identification": answered["id"], "lat": 48.137, "lon": 11.575, "tree_id": "T-1"}
    observation = app.post("observations", json=tree, expect=201).json()
    register = {"register": ("trees.csv", _REGISTER)}
    admin.post("trees/imports", files=register, expect=200)
    queued = app.send("identifications", leaves.photo(SHAPES[2], 7, _SIZE)).json()
    assert not answered["outline_only"]
    return {
        # Keys to this install alone, which runs nowhere.
        "admin": admin.key,
        "app": [app.key, "phone"],
        "answered": {"id": answered["id"], "names": names(answered)},
        "queued": {"id": queued["id"], "species": leaves.NAMES[SHAPES[2]]},
        "contribution": {"id": contribution["id"], "status": contribution["status"]},
        "specimens": len(files),
        "observations": [observation["id"]],
        "trees": trees_of(admin),
    }


def _anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main():
    target = FOLDER / f"{version('leafwise')}.tar.xz"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        settings = Settings(
            home=folder / "home", database_url=None, storage_url=None, starter=False
        )
        assert fetch_weights(settings) is None
        with closing(Local(settings)) as local:
            (folder / "expected.json").write_text(json.dumps(_fill(local), indent=2))
            with (folder / "backup.tar").open("wb") as file:
                saving.write(local.state, file)
        FOLDER.mkdir(exist_ok=True)
        with tarfile.open(target, "w:xz", preset=9) as archive:
            for path in sorted(folder.iterdir()):
                archive.add(path, path.name, filter=_anonymous)
    print(f"Wrote {target}: {target.stat().st_size:,} bytes.")


if __name__ == "__main__":
    main()
