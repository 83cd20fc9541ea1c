"""What local leaves are worth, measured through the HTTP API.

The global library is `leafsnap-lab`. Two regions get one and three photos a species from
`leafsnap-regional`. Every `leafsnap-field` photo is then posted to each library.
"""

import argparse
import json
import os
import secrets
import tempfile
from collections import deque
from contextlib import closing
from pathlib import Path

from leafwise.names import parse_name
from tests.support.client import names
from tests.support.stack import Stack

IN_FLIGHT = 8


def by_species(folder):
    return {species.name: sorted(species.iterdir()) for species in sorted(folder.iterdir())}


def score(client, field, region):
    ranks, sent = [], deque()

    def collect():
        species, reply = sent.popleft()
        answer = [parse_name(name).key for name in names(client.follow(reply))]
        ranks.append(answer.index(species) if species in answer else None)

    for species, photos in field.items():
        for photo in photos:
            reply = client.send("identifications", photo.read_bytes(), region=region)
            sent.append((parse_name(species).key, reply))
            if len(sent) >= IN_FLIGHT:
                collect()
    while sent:
        collect()
    n = len(ranks)
    return {"n": n, "top1": ranks.count(0) / n, "top5": 1 - ranks.count(None) / n}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--counts", type=int, nargs="+", default=[3, 1, 0], help="leaves a species")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the install between runs")
    options = parser.parse_args()
    data = Path(os.environ["LEAFWISE_TEST_DATA"]).resolve()
    lab, regional, field = (data / f"leafsnap-{name}" for name in ("lab", "regional", "field"))
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Stack(options.keep or folder, starter=False)) as stack,
    ):
        stack.run("import", lab)
        stack.serve(workers=2)
        admin = stack.client()
        for count in options.counts:
            region, check = admin.create_region(f"local-{secrets.token_hex(4)}")["slug"], None
            leaves = {
                f"{species}/{photo.name}": photo.read_bytes()
                for species, photos in by_species(regional).items()
                for photo in photos[:count]
            }
            if leaves:
                job = admin.follow(admin.upload_set(leaves, region=region), seconds=3600)
                check = job["report"]["index"]["check"]
            figures = score(admin, by_species(field), region)
            print(json.dumps({"local_leaves": count, **figures, "check": check}), flush=True)
        offline = stack.json("evaluate", "--train", lab, "--train", regional, "--test", field)
        print(json.dumps({"evaluate": {name: offline[name] for name in ("n", "top1", "top5")}}))


if __name__ == "__main__":
    main()
