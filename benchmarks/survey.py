"""A survey of 100,000 observations: the map, the lists and the exports, through a real server.

    python -m benchmarks.survey [--count 100000] [--postgresql] [--screenshot FILE]

The trees are generated, in clumps over a town 20 km wide, and one species in fifty is sensitive.
Times are the server's and the browser's CPU times. Memory is how far the server's resident set
rises above where it stood before the download.
"""

import argparse
import logging
import multiprocessing
import random
import tempfile
from contextlib import ExitStack, closing
from datetime import timedelta
from pathlib import Path
from statistics import median

import psutil
import requests
from sqlalchemy import insert, text
from werkzeug.serving import make_server

from leafwise.settings import Settings
from leafwise_api.app import create_app
from leafwise_db.access import keys
from leafwise_db.library import regions, species
from leafwise_db.observations import sensitive
from leafwise_db.schema import migrate
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Observation
from leafwise_db.state import State
from tests.support.browser import DESKTOP, chromium
from tests.support.servers import Postgres

SPECIES = 200
WEST, SOUTH, EAST, NORTH = 9.8, 49.7, 10.08, 49.88
RING = [[WEST, SOUTH], [EAST, SOUTH], [EAST, NORTH], [WEST, NORTH], [WEST, SOUTH]]
TOWN, STREET = f"{WEST},{SOUTH},{EAST},{NORTH}", "9.935,49.787,9.945,49.793"
REQUESTS = {
    "map, the whole town": f"observations/map?bbox={TOWN}&across=20",
    "map, a few streets": f"observations/map?bbox={STREET}&across=20",
    "map, one species": f"observations/map?bbox={TOWN}&across=20&species=7",
    "list, in view": f"observations?bbox={TOWN}&limit=48",
    "list, the doubtful first": "observations?status=unconfirmed&order=doubtful&limit=50",
    "overview": "overview",
    "accuracy in real use": "observations/accuracy",
}
EXPORTS = ("format=csv", "format=geojson", "format=dwca", f"format=csv&bbox={STREET}")


def observation(rng, region_id, ids, clumps):
    lat, lon = rng.choice(clumps)
    answered = rng.sample(ids, 5)
    named = answered[0] if rng.random() < 0.8 else rng.choice(ids)
    token, is_confirmed = f"{rng.getrandbits(128):032x}", rng.random() < 0.5
    results = [{"species": id_, "score": 0.5**rank} for rank, id_ in enumerate(answered, 1)]
    return {
        **dict.fromkeys(("id", "idempotency_key", "request_digest", "identification_id"), token),
        "sender": f"{rng.randrange(300):032x}",
        "region_id": region_id,
        "lat": rng.gauss(lat, 0.004),
        "lon": rng.gauss(lon, 0.006),
        "accuracy_m": rng.uniform(3, 20),
        "observed_at": now() - timedelta(days=rng.uniform(0, 700)),
        "utc_offset_minutes": 120,
        "tree_id": f"T-{rng.randrange(10**6)}",
        "notes": "A hollow in the trunk, and ivy up to the crown.",
        "credit": "A volunteer",
        "licence": "CC BY 4.0",
        "photos": [{"organ": "auto", "hint": None, "media_type": "image/jpeg"}],
        "answer": {"verdict": "confident", "top_k": 5, "results": results},
        "given_name": f"Tree {named}",
        "given_key": f"tree {named}",
        "given_species_id": named,
        "is_chosen": True,
        "doubt": rng.randrange(1000),
        "status": "confirmed" if is_confirmed else "unconfirmed",
        "confirmed_species_id": named if is_confirmed else None,
    }


def generate(settings, count):
    """Returns an admin's key."""
    rng = random.Random(0)
    clumps = [(rng.gauss(49.79, 0.03), rng.gauss(9.94, 0.045)) for _ in range(150)]
    with closing(migrate.open_state(settings)) as state, state.write() as tx:
        town = regions.create(tx, "town", "Town", {"type": "Polygon", "coordinates": [RING]})
        ids = [species.find_or_create(tx, f"Tree {n + 1}").id for n in range(SPECIES)]
        sensitive.set_listed(tx, town, ids[::50])
        for start in range(0, count, 5000):
            rows = [observation(rng, town.id, ids, clumps) for _ in range(min(5000, count - start))]
            tx.connection().execute(insert(Observation), rows)
        if not state.is_sqlite:  # as autovacuum would have by now
            tx.execute(text("ANALYZE"))
        return keys.create(tx, "admin")[1]


def serve(settings, port):
    logging.disable(logging.INFO)
    server = make_server("127.0.0.1", 0, create_app(State(settings)), threaded=True)
    port.put(server.server_port)
    server.serve_forever()


def cpu(*processes):
    """Of these and of all that they have started."""
    every = [each for process in processes for each in (process, *process.children(True))]
    return sum(sum(each.cpu_times()[:4]) for each in every)


def measure_requests(session, origin, serving):
    for label, path in REQUESTS.items():
        seconds = []
        for _ in range(1 if "accuracy" in path else 3):
            start = cpu(*serving)
            reply = session.get(f"{origin}/api/v1/{path}")
            seconds.append(cpu(*serving) - start)
            reply.raise_for_status()
        print(f"{label}: {median(seconds) * 1000:.0f} ms, {len(reply.content) / 1000:.0f} kB")


def measure_exports(session, origin, serving):
    session.get(f"{origin}/api/v1/me").raise_for_status()
    for query in EXPORTS:
        start, size, first = cpu(*serving), 0, None
        before = peak = serving[0].memory_info().rss
        with session.get(f"{origin}/api/v1/observations/export?{query}", stream=True) as reply:
            reply.raise_for_status()
            for block in reply.iter_content(1 << 16):
                first = cpu(*serving) - start if first is None else first
                size, peak = size + len(block), max(peak, serving[0].memory_info().rss)
        print(
            f"export {query}: {size / 1e6:.1f} MB in {cpu(*serving) - start:.1f} s, the first "
            f"block after {first:.2f} s; memory +{(peak - before) / 1e6:.0f} MB"
        )


def measure_browser(origin, key, screenshot):
    """Zoom from the whole town to single trees."""
    with chromium() as browser:
        context = browser.new_context(**DESKTOP)
        page = context.new_page()
        probe = context.new_cdp_session(page)
        probe.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy():
            metrics = probe.send("Performance.getMetrics")["metrics"]
            return next(each["value"] for each in metrics if each["name"] == "TaskDuration")

        page.goto(f"{origin}/admin#key={key}")
        page.get_by_role("navigation").get_by_role("link", name="Observations").click()
        page.get_by_role("table").get_by_text("Tree id").wait_for()
        if screenshot:
            page.screenshot(path=screenshot)
        seconds, marks = [], []
        for _ in range(8):
            start, listed = busy(), page.locator(".screen > :last-child > *").element_handle()
            page.get_by_role("button", name="Zoom in").click()
            listed.wait_for_element_state("hidden")
            seconds.append(busy() - start)
            marks.append(page.locator(".mark").count())
    print(
        f"browser, a step of zoom: {median(seconds) * 1000:.0f} ms of its main thread, "
        f"{max(seconds) * 1000:.0f} ms at most; at most {max(marks)} marks"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=100_000)
    parser.add_argument("--postgresql", action="store_true", help="Starts one of its own.")
    parser.add_argument("--screenshot", type=Path)
    options = parser.parse_args()
    with ExitStack() as exits:
        home = exits.enter_context(tempfile.TemporaryDirectory())
        database = exits.enter_context(closing(Postgres())) if options.postgresql else None
        settings = Settings(home=home, database_url=database and database.new_database())
        key = generate(settings, options.count)
        fresh = multiprocessing.get_context("spawn")
        port = fresh.Queue()
        server = fresh.Process(target=serve, args=(settings, port), daemon=True)
        server.start()
        exits.callback(server.terminate)
        origin = f"http://127.0.0.1:{port.get(timeout=120)}"
        serving = [psutil.Process(server.pid)]
        if database:
            serving.append(psutil.Process(database.process.pid))
        session = exits.enter_context(requests.Session())
        session.trust_env, session.headers["Authorization"] = False, f"Bearer {key}"
        # First, while no other request has left the server with memory to spare.
        measure_exports(session, origin, serving)
        measure_requests(session, origin, serving)
        measure_browser(origin, key, options.screenshot)


if __name__ == "__main__":
    main()
