"""The nearest of 200,000 trees, and the register's map, through a real server.

    python -m benchmarks.nearest_trees [--count 200000] [--postgresql]

The trees are generated, in clumps over a town 20 km wide, and one species in fifty is sensitive.
Each request is made from many places. It gives the median and the 95th percentile of the wait, and
the mean CPU time of the server and its database.
"""

import argparse
import multiprocessing
import random
import tempfile
import time
from contextlib import ExitStack, closing
from statistics import median, quantiles

import psutil
import requests
from sqlalchemy import insert, text

from benchmarks.survey import RING, TOWN, cpu, serve
from leafwise.settings import Settings
from leafwise_db.access import keys
from leafwise_db.library import regions, starter
from leafwise_db.observations import sensitive
from leafwise_db.schema import migrate
from leafwise_db.schema.tables import Tree
from leafwise_db.trees import register
from tests.support.servers import Postgres

SPECIES, PLACES = 200, 40
REQUESTS = {
    "the nearest 20": ("app", "trees?near={lat},{lon}&limit=20"),
    "the nearest 100": ("app", "trees?near={lat},{lon}"),
    "the nearest 1,000": ("app", "trees?near={lat},{lon}&limit=1000"),
    "the nearest 20 of a species": ("app", "trees?near={lat},{lon}&limit=20&species={species}"),
    "the nearest 20 from 100 km away": ("app", "trees?near=50.7,{lon}&limit=20"),
    "one by its number": ("admin", "trees?tree_id={number}"),
    "the map, the whole town": ("admin", f"trees/map?bbox={TOWN}&across=20"),
}


def generate(settings, count):
    """Returns keys by role, and what to ask about: places near trees, their numbers and species."""
    rng, asked = random.Random(0), []
    clumps = [(rng.gauss(49.79, 0.03), rng.gauss(9.94, 0.045)) for _ in range(150)]
    with closing(migrate.open_state(settings)) as state, state.write() as tx:
        town = regions.create(tx, "town", "Town", {"type": "Polygon", "coordinates": [RING]})
        town.shows_trees = True
        starter.load_again(tx)
        ids = rng.sample(sorted(starter.species_ids(tx)), SPECIES)
        sensitive.set_listed(tx, town, ids[::50])
        for start in range(0, count, 5000):
            rows = [
                {"region_id": town.id, "tree_id": str(number), "species_id": rng.choice(ids)}
                | {"lat": rng.gauss(lat, 0.004), "lon": rng.gauss(lon, 0.006), "girth_cm": 120}
                for number in range(start, min(start + 5000, count))
                for lat, lon in [rng.choice(clumps)]
            ]
            tx.connection().execute(insert(Tree), rows)
            asked += rng.sample(rows, min(PLACES, len(rows)))
        register.changed(tx, town.id)
        if not state.is_sqlite:  # as autovacuum would have by now
            tx.execute(text("ANALYZE"))
        return {role: keys.create(tx, role)[1] for role in ("app", "admin")}, [
            {"lat": it["lat"] + 1e-4, "lon": it["lon"], "number": it["tree_id"], "species": ids[1]}
            for it in rng.sample(asked, PLACES)
        ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=200_000)
    parser.add_argument("--postgresql", action="store_true", help="Starts one of its own.")
    options = parser.parse_args()
    with ExitStack() as exits:
        home = exits.enter_context(tempfile.TemporaryDirectory())
        database = exits.enter_context(closing(Postgres())) if options.postgresql else None
        settings = Settings(home=home, database_url=database and database.new_database())
        secrets, places = generate(settings, options.count)
        fresh = multiprocessing.get_context("spawn")
        port = fresh.Queue()
        server = fresh.Process(target=serve, args=(settings, port), daemon=True)
        server.start()
        exits.callback(server.terminate)
        origin = f"http://127.0.0.1:{port.get(timeout=120)}/api/v1"
        serving = [psutil.Process(it.pid) for it in (server, database and database.process) if it]
        session = exits.enter_context(requests.Session())
        session.trust_env = False

        def wait(role, path):
            start = time.perf_counter()
            headers = {"Authorization": f"Bearer {secrets[role]}"}
            session.get(f"{origin}/{path}", headers=headers).raise_for_status()
            return 1000 * (time.perf_counter() - start)

        for label, (role, path) in REQUESTS.items():
            wait(role, path.format(**places[0]))
            start = cpu(*serving)
            waits = [wait(role, path.format(**each)) for each in places]
            print(
                f"{label}: {median(waits):.0f} ms, {quantiles(waits, n=20)[-1]:.0f} ms; "
                f"CPU {1000 * (cpu(*serving) - start) / len(waits):.0f} ms",
                flush=True,
            )


if __name__ == "__main__":
    main()
