"""How much a re-index slows identifications: two Celery processes, a photo a second."""

import json
import os
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import cycle, islice
from pathlib import Path

from tests.support.servers import Postgres, Redis, eventually
from tests.support.stack import Stack

SECONDS = 25


def waits(client, photos):
    def one(photo):
        start = time.perf_counter()
        status = client.identify(photo)["status"]
        return status, time.perf_counter() - start

    with ThreadPoolExecutor(8) as pool:
        futures = []
        for photo in islice(cycle(photos), SECONDS):
            futures.append(pool.submit(one, photo))
            time.sleep(1)
    statuses, seconds = zip(*(future.result() for future in futures), strict=True)
    return {"failed": len(statuses) - statuses.count("done"), "median": statistics.median(seconds)}


def main():
    data = Path(os.environ["LEAFWISE_TEST_DATA"]).resolve()
    photos = [path.read_bytes() for path in sorted(data.glob("leafsnap-field-800/*/*"))[::9]]
    with ExitStack() as exits:
        postgres = exits.enter_context(closing(Postgres(durable=True)))
        redis = exits.enter_context(closing(Redis()))
        folder = exits.enter_context(tempfile.TemporaryDirectory())
        stack = Stack(folder, database_url=postgres.new_database(), broker_url=redis.url)
        exits.callback(stack.close)
        stack.run("import", data / "leafsnap-regional")
        stack.worker(concurrency=2)
        stack.api()
        admin = stack.client()
        for photo in photos[:6]:
            admin.identify(photo)
        idle = waits(admin, photos)
        job = admin.post("reindex", json={"everything": True}).headers["Location"]
        eventually(lambda: admin.get(job).json()["done"])
        during = waits(admin, photos)
        assert admin.get(job).json()["status"] == "running", "the re-index ended too soon"
    print(json.dumps({"idle": idle, "during": during, "ratio": during["median"] / idle["median"]}))


if __name__ == "__main__":
    main()
