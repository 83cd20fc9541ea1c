"""Time and memory of importing and exporting a large register, through the command.

    python -m benchmarks.register_files [--count 200000] [--postgresql]

The register is generated as a German town would keep it: 14 columns, decimal commas, EPSG:25832,
and 300 species with cultivars. The starter knows their names, so none has to be learnt.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from leafwise.leafsets import read_checklist
from leafwise.models.starter import CHECKLIST
from tests.support.servers import Postgres

MOST_SECONDS, MOST_MEGABYTES = 60, 500
HEADER = """Baumnummer Art Sorte Stammumfang Baumhöhe Vitalität Pflanzjahr Rechtswert Hochwert
    Straße Hausnummer Bezirk Eigentümer Bemerkung"""


def generate(path, count, growth=0):
    rng, names = random.Random(0), [taxon.name for taxon in read_checklist(CHECKLIST)[0][:300]]
    with path.open("w", encoding="cp1252", newline="") as file:
        table = csv.writer(file, delimiter=";")
        table.writerow(HEADER.split())
        for number in range(count):
            measures = (rng.uniform(3, 30), rng.gauss(567_000, 4000), rng.gauss(5_515_000, 4000))
            height, x, y = (f"{each:.2f}".replace(".", ",") for each in measures)
            name = (rng.choice(names), rng.choice(["", "", "", "Fastigiata", "Pendula"]))
            facts = (rng.randint(20, 300) + growth, height, "gut", rng.randint(1900, 2025), x, y)
            street = (f"Mühlweg {rng.randrange(3000)}", rng.randrange(200), "Altstadt", "Stadt", "")
            table.writerow((f"B{number:07}", *name, *facts, *street))


def run(label, environment, *arguments):
    """Prints its figures, and returns whether they are within the targets."""
    command, start = [sys.executable, "-m", "leafwise_cli", "trees", *arguments], time.monotonic()
    with subprocess.Popen([*command, "--json"], env=environment, stdout=subprocess.PIPE) as child:
        printed = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    seconds, megabytes = time.monotonic() - start, usage.ru_maxrss / 1000
    assert status == 0, label
    report = json.loads(printed)
    counts = {key: report[key] for key in ("created", "updated", "unchanged") if report.get(key)}
    cpu = usage.ru_utime + usage.ru_stime
    print(f"{label:28} {seconds:5.1f} s, {cpu:5.1f} s of CPU {megabytes:4.0f} MB", counts or "")
    return seconds < MOST_SECONDS and megabytes < MOST_MEGABYTES


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--count", type=int, default=200_000)
    parser.add_argument("--postgresql", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        environment = os.environ | {"LEAFWISE_HOME": str(folder / "home")}
        if options.postgresql:
            server = stack.enter_context(closing(Postgres()))
            environment["LEAFWISE_DATABASE_URL"] = server.new_database()
        table, met = folder / "register.csv", []
        for label, growth in (("import into a new install", 0), ("update every tree", 3)):
            generate(table, options.count, growth)
            met.append(run(label, environment, "import", table, "--crs", "EPSG:25832"))
        for suffix in ("csv", "geojson", "gpkg"):
            out = folder / f"trees.{suffix}"
            run(f"export {suffix}", environment, "export", "--out", out)
            met.append(run("import that again", environment, "import", out))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
