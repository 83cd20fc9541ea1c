"""From a 12 MP JPEG to a ranking on one core: Leafwise, a plain script and the paper's pipeline.

    python -m benchmarks.identification_speed --torch-python PYTHON [--model ID]

PYTHON is an interpreter with torch, torchvision, transformers, Pillow and scikit-learn. The three
take turns on each photo, and times are CPU times. The library is leafsnap-lab with
leafsnap-regional for Leafsnap's field photos, and wild-trees for photos on the tree. The photos are
enlarged to 12 MP with sensor noise, since no data set has that size.

The plain script runs a model's two networks at the sizes at which Leafwise sees a frame. For a
model of one network, it keeps transformers' own 224 px.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.described_sets import describe, phone_photos
from leafwise.evaluation import NearestLeaf
from leafwise.features import outline_features
from leafwise.imaging import read_photo
from leafwise.index.fitted import fit_index
from leafwise.models.describer import load_describer
from leafwise.models.descriptor import HEADER, is_traced, outline_of
from leafwise.recogniser import Recogniser
from leafwise.segmentation import segment
from leafwise.settings import Settings


def timed(stages, name, function, *arguments, **options):
    started = time.process_time()
    result = function(*arguments, **options)
    stages[name] = time.process_time() - started
    return result


def leafwise_pipeline(references):
    describer = load_describer(references.model, Settings())
    recogniser = Recogniser(describer, fit_index(references), {})

    def run(path):
        stages = {}
        photo = timed(stages, "decode", read_photo, path)
        with mock.patch("time.perf_counter", time.process_time):
            description = recogniser.look(photo).description
        stages |= description.seconds
        timed(stages, "rank", recogniser.answer, [description], 5)
        return stages

    return run


def paper_pipeline(references):
    outlines = outline_of(references.matrix[references.rows])
    classifier = NearestLeaf().fit(outlines, references.species)

    def run(path):
        stages = {}
        photo = timed(stages, "decode", read_photo, path)
        leaf = timed(stages, "segment", segment, photo, "reul2016")
        if leaf.found:
            outline = timed(stages, "outline", outline_features, leaf.mask)
            timed(stages, "rank", classifier.rank, [outline])
        return stages

    return run


def plain_pipeline(script):
    def run(path):
        print(path, file=script.stdin, flush=True)
        return json.loads(script.stdout.readline())

    return run


def report(times):
    totals = {name: np.median([run.pop("all") for run in runs]) for name, runs in times.items()}
    for name, runs in times.items():
        total, ours = totals[name], totals["Leafwise"]
        stages = ", ".join(
            f"{stage} {1000 * np.median([run.get(stage, 0) for run in runs]):.1f}"
            for stage in max(runs, key=len)
        )
        print(f"{name:18} {1000 * total:5.0f} ms  {total / ours:4.1f}×  ({stages})")


def compare(options, photo_set, *library_sets):
    references = describe(*library_sets).references(*library_sets)
    cv2.setNumThreads(1)
    threadpool_limits(1)
    sizes = (len(references), len(set(references.species)))
    script, model = Path(__file__).with_name("plain_script.py"), references.model
    networks = [model.backbone.weights.repository, 224]
    if model.names:
        networks[1:] = (
            model.views.frame * model.backbone.patch,
            model.names.image.weights.repository,
        )
    command = [options.torch_python, script, *map(str, [*sizes, *networks])]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        ) as script,
    ):
        photos = list(phone_photos(Path(folder), photo_set, options.photos))
        megabytes = np.median([path.stat().st_size for path in photos]) / 1e6
        pipelines = {
            "Leafwise": leafwise_pipeline(references),
            "plain script": plain_pipeline(script),
        }
        if is_traced(references.read(HEADER)).mean() > 0.5:
            pipelines["paper's pipeline"] = paper_pipeline(references)
        for run in pipelines.values():
            run(photos[0])
        times = {name: [] for name in pipelines}
        for path in photos:
            for name, run in pipelines.items():
                stages = {}
                stages |= timed(stages, "all", run, path)
                times[name].append(stages)
    print(f"{photo_set}: medians of {len(photos)} photos of {megabytes:.1f} MB")
    report(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--torch-python", required=True, help="an interpreter that has torch")
    parser.add_argument("--photos", type=int, default=20)
    parser.add_argument("--model", default="standard", help="one of the four that are measured")
    parser.add_argument("--library", default="leafsnap-lab,leafsnap-regional", help="on paper")
    options = parser.parse_args()
    os.environ["LEAFWISE_MODEL"] = options.model
    compare(options, "leafsnap-field-800", *options.library.split(","))
    compare(options, "on-tree", "wild-trees")


if __name__ == "__main__":
    main()
