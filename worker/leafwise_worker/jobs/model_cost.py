"""The time and the memory that a model takes for a photo, measured in a process of its own."""

import json
import pickle
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence

import cv2
from threadpoolctl import threadpool_limits

from leafwise.errors import LeafwiseError
from leafwise.imaging import read_photo
from leafwise.models.catalogue import Model
from leafwise.models.describer import load_describer
from leafwise.settings import MEGA, Settings

# A program inherits the peak memory of the process that starts it, so a shell stands between.
_COMMAND = ("sh", "-c", '"$@"; exit $?', "sh", sys.executable, "-P", "-m", __name__)
_PEAK_UNIT = 1 if sys.platform == "darwin" else 1024  # bytes


def measure(model: Model, settings: Settings, photos: Sequence[bytes]) -> dict[str, int]:
    """`ms` of one core for the median photo, and the `megabytes` of the process at its peak."""
    order = pickle.dumps((model, settings, photos))
    ended = subprocess.run(_COMMAND, input=order, capture_output=True, check=False)
    if ended.returncode:
        cause = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise LeafwiseError(f"It could not be run: {cause or 'its process died'}.", "process_died")
    return dict(json.loads(ended.stdout))


def _measured(model: Model, settings: Settings, photos: Sequence[bytes]) -> dict[str, int]:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    describer, seconds = load_describer(model, settings, download=False), []
    for content in photos:
        started = time.process_time()  # which other work on the machine hardly changes
        describer.look(read_photo(content))
        seconds.append(time.process_time() - started)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _PEAK_UNIT
    return {"ms": round(1000 * statistics.median(seconds)), "megabytes": round(peak / MEGA)}


if __name__ == "__main__":
    json.dump(_measured(*pickle.load(sys.stdin.buffer)), sys.stdout)
