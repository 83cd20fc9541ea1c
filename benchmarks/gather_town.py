"""Requests, megabytes and minutes for an invented town on a loopback server, with every default.

The first step runs as a real job, at one request a second. The searches are only counted.
No photo is downloaded: describing is timed on a few of `wild-trees`, and multiplied.
"""

import csv
import json
import os
import random
import tempfile
import time
from contextlib import closing
from importlib.resources import files
from pathlib import Path

from leafwise.imaging import read_photo
from leafwise.settings import Settings
from leafwise.sources.growth_forms import Form, growth_form
from leafwise.sources.inaturalist.client import INaturalist
from leafwise.sources.inaturalist.estimates import PHOTO_BYTES, estimate
from leafwise.sources.inaturalist.photo_search import DEFAULT_PER_SPECIES, choose_photos
from leafwise.sources.inaturalist.places import place_named
from leafwise.sources.inaturalist.species import DEFAULT_MAX_SPECIES, local_species
from leafwise.sources.pacing import REQUESTS_PER_SECOND
from leafwise_db.access.keys import Caller
from leafwise_db.jobs import leases
from leafwise_db.library.gatherings import GatherOrder
from leafwise_db.operations.leaf_sets import gather
from leafwise_worker.runtime import runner
from leafwise_worker.runtime.startup import open_install
from tests.support.inaturalist import MUNICH, FakeINaturalist

PLACE = "Munich, Germany"
IN_STARTER, OTHER_WOODY, HERBS = 200, 100, 1500
COMMONEST, ELSEWHERE = 600, 500  # observations: of the first species here, and of each in all
ORGANS = {(): 70, ("leaf",): 12, ("flower",): 6, ("fruit",): 6, ("no live leaves",): 6}
LICENCES = {"cc-by-nc": 60, None: 20, "cc-by": 15, "cc0": 5}
TIMED_PHOTOS = 20


def invent_town(fake):
    dice = random.Random(0)

    def observe(name, count, at, licences):
        for _ in range(count):
            [organs] = dice.choices(list(ORGANS), ORGANS.values())
            codes = dice.choices(list(licences), licences.values()) * dice.randint(1, 3)
            fields = {"user": f"observer{dice.randrange(500)}", "month": dice.randint(1, 12)}
            fake.observe(name, *[b""] * len(codes), licences=codes, at=at, organs=organs, **fields)

    def word():
        return "".join(dice.choice("bcdlmnprst") + dice.choice("aeiou") for _ in range(4))

    starter = (files("leafwise.models.starter") / "species.csv").read_text("utf-8").splitlines()
    known = [row["scientific_name"] for row in csv.DictReader(starter)]
    woody = dice.sample([each for each in known if growth_form(each) < Form.HERB], IN_STARTER)
    woody += [f"{each.split()[0]} {word()}" for each in woody[:OTHER_WOODY]]
    fake.add_place("Munich, BY, DE")
    for rank, name in enumerate(woody, 1):
        observe(name, COMMONEST // rank, MUNICH, LICENCES)
    for _ in range(HERBS):
        observe(f"Poa {word()}", 2, MUNICH, LICENCES)
    for name in [each for each in woody if growth_form(each, 48) == Form.TREE][
        :DEFAULT_MAX_SPECIES
    ]:
        observe(name, ELSEWHERE, (52, 5), {"cc-by": 1})


def first_step(fake, context):
    """Seconds until the species are on the region's list, until all names answer, and in all."""
    with context.state.write() as tx:
        job = gather(tx, Caller(None, "admin"), GatherOrder("munich", place=PLACE))
        lease = leases.claim_part_of(tx, job.id)
    start, cpu = time.time(), time.thread_time()
    runner.run(context, lease)
    counted = [each for each in fake.asked("/v2") if "month" not in each.query]
    return {
        "species counted": counted[-1].at - start,
        "all names answer": fake.asked("/v1/taxa")[0].at - start,
        "first step": time.time() - start,
        "of which on the CPU": time.thread_time() - cpu,
    }


def seconds_a_photo(context):
    paths = sorted((Path(os.environ["LEAFWISE_TEST_DATA"]) / "wild-trees").glob("*/*.jpg"))
    describer, start = context.describers.get(context.describers.current()), time.process_time()
    for path in random.Random(0).sample(paths, TIMED_PHOTOS):
        describer.look(read_photo(path))
    return (time.process_time() - start) / TIMED_PHOTOS


def main():
    runner.use_one_thread()
    with FakeINaturalist() as fake, tempfile.TemporaryDirectory() as home:
        invent_town(fake)
        settings = Settings(home=home, **fake.settings)
        with closing(open_install(settings)) as context:
            seconds, each_photo = first_step(fake, context), seconds_a_photo(context)
        planning = len(fake.requests), fake.api_bytes
        api = INaturalist(settings, lambda host, **_: None)
        species = local_species(api, place := place_named(api, PLACE))
        fake.requests, fake.api_bytes = [], 0
        chosen = species[:DEFAULT_MAX_SPECIES]
        photos = sum(len(choose_photos(api, each, place)) for each in chosen)
    total = seconds["first step"] + len(fake.requests) / REQUESTS_PER_SECOND + photos * each_photo
    promised = vars(estimate(chosen, DEFAULT_PER_SPECIES, {}, len(species)))
    figures = {
        "species": len(species),
        "photos": photos,
        "requests": {"first step": planning[0], "searches": len(fake.requests)},
        "megabytes": {
            "first step": planning[1] / 1e6,
            "searches": fake.api_bytes / 1e6,
            "photos": photos * PHOTO_BYTES / 1e6,
        },
        "seconds": seconds | {"a photo": each_photo},
        "minutes on one core, without fitting": total / 60,
        "dry run": {key: promised[key] for key in ("requests", "megabytes", "minutes")},
    }
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
