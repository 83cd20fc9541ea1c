"""An in-process service that has one of everything, for tests that go through every route."""

import threading
from contextlib import closing, contextmanager
from dataclasses import replace

from leafwise.imaging.drawing import SHAPES
from leafwise.settings import Settings
from leafwise_api.http.long_polling import WaitingRoom
from leafwise_db.jobs import queues
from leafwise_worker.runtime import runner
from tests.support.inaturalist import FakeINaturalist
from tests.support.leaves import NAMES, files, photo
from tests.support.local import Local

SPECIES = NAMES[SHAPES[0]]
LEAF = photo(SHAPES[0], 50)
# What only admins may see.
COLLECTOR, LOCALITY, POSITION = "Collector no. 4711", "Behind the old mill", "49.8, 10.0"


def square(west, south, side):
    corners = [(0, 0), (side, 0), (side, side), (0, side), (0, 0)]
    return {"type": "Polygon", "coordinates": [[[west + x, south + y] for x, y in corners]]}


def collected(contents):
    rows = [f"{file},{file.split('/')[0]},{COLLECTOR},{LOCALITY},1999-08-11" for file in contents]
    manifest = "\n".join(["file,species,collector,locality,date", *rows])
    return contents | {"manifest.csv": manifest}


@contextmanager
def outline_service(folder, **settings):
    """It has no weights, which makes it quick. Its library has three species, and two regions."""
    (folder / "weights").mkdir()
    places = {"home": folder / "home", "weights": folder / "weights"}
    with (
        FakeINaturalist() as fake,
        closing(Local(Settings(starter=False, **places, **fake.settings, **settings))) as local,
    ):
        local.admin.create_region("north", area=square(0, 55, 20))
        local.admin.create_region("south", area=square(0, 35, 20))
        local.admin.import_set(collected(files()), credit="Drawn by Leafwise", licence="CC0")
        yield local


def answer_photos_at_once(local):
    """Stands in for a worker, where a request does not return until its photo is answered."""
    lock = threading.RLock()

    def nudge(queue):
        if queue == queues.PHOTOS:
            with lock:
                runner.run_next(local.context, queue)

    local.state.nudge = nudge


def populate(local):
    """Fill the region `south`. Returns an app's client, and by resource the id of one there."""
    admin = local.admin
    admin.import_set(collected(files(SHAPES[:2], range(3, 6))), "southern", region="south")
    admin.follow(admin.post("reindex", json={"region": "south"}))
    app = admin.new_key("app", "first install")
    identification = app.identify(LEAF, lat=49.79, lon=9.96)
    contribution = app.contribute(photo(SHAPES[0], 51), SPECIES, lat=49.79, lon=9.96)
    place = {"identification": identification["id"], "lat": 49.79, "lon": 9.96}
    observation = app.post("observations", json=place, expect=201).json()
    register = {"register": ("trees.csv", "tree_id,latitude,longitude\n7,49.79,9.96\n")}
    admin.post("trees/imports", files=register, data={"region": "south"}, expect=200)
    answer_photos_at_once(local)
    return app, {
        "identifications": identification["id"],
        "contributions": contribution["id"],
        "observations": observation["id"],
        "species": identification["results"][0]["species"]["id"],
        "regions": "south",
        "packs": "south",
        "registers": "south",
        "projects": "south",
        "identify": "south",
        "leaf-sets": admin.items("leaf-sets")[-1]["id"],
        "keys": admin.new_key("contributor").get("me").json()["id"],
        **{
            name: admin.items(name, region="south")[0]["id"]
            for name in ("specimens", "indexes", "jobs", "trees")
        },
    }


def limit_long_polls(local, capacity):
    """Give the service a smaller waiting room, and return it."""
    room = WaitingRoom(local.state, capacity)
    local.app.extensions["leafwise"] = replace(local.app.extensions["leafwise"], waiting_room=room)
    return room
