"""Resident memory: at the limits of input, and over many jobs."""

import io
import re
import threading
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
from PIL import Image

from benchmarks.service.rig import photos, timed
from tests.support import raw_http
from tests.support.client import names

MB = 1_000_000
CAP = 1000 * MB
JOBS, SETTLED_AFTER, BATCH = 10_000, 1000, 250
FLAT = 1.02


def _family(*started):
    parents = [psutil.Process(process.pid) for process in started]
    return [each for parent in parents for each in (parent, *parent.children(recursive=True))]


def _peak(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+) kB", status)[1]) * 1024


@contextmanager
def _capped(processes):
    """Kills a process whose resident memory has passed the cap, as a container's limit would."""
    ended = threading.Event()

    def watch():
        while not ended.wait(0.02):
            for process in processes:
                with suppress(OSError, TypeError, psutil.Error):
                    if _peak(process) > CAP:
                        process.kill()

    threading.Thread(target=watch).start()
    try:
        yield
    finally:
        ended.set()


def _enlarged(photo, size, kind, **options):
    file = io.BytesIO()
    Image.open(io.BytesIO(photo)).resize(size, Image.Resampling.BILINEAR).save(
        file, kind, **options
    )
    return file.getvalue()


def limits(rig):
    photo, client = rig.photos[0], rig.client
    width, height = Image.open(io.BytesIO(photo)).size

    def of_pixels(count):
        scale = (count / width / height) ** 0.5
        return int(width * scale), int(height * scale)

    huge = {
        "200 MP baseline JPEG": _enlarged(photo, of_pixels(200.1e6), "JPEG", quality=90),
        "64 MP progressive JPEG": _enlarged(photo, of_pixels(64e6), "JPEG", progressive=True),
    }
    bomb = raw_http.claiming_pixels(photo, 60_000, 60_000) + bytes(100_000)
    part = photo + bytes(40 * MB) + b"\r\n" + raw_http.PART
    # The declared length, what is sent before the clock starts, and what then passes the limit.
    refusals = {
        "a declared 5 GB": (5000 * MB, b"", b"."),
        "a header of 3,600 MP": (40 * MB, b"", bomb),
        "a photo that passes 50 MB": (None, photo + bytes(49 * MB), bytes(1_200_000)),
        "a request that passes 100 MB": (None, 2 * part + photo + bytes(19 * MB), bytes(1_200_000)),
    }
    rig.warm_workers(1)
    expected = names(rig.identify(photo))
    processes = _family(rig.api, *rig.workers)
    with _capped(processes):
        for what, (length, within, past) in refusals.items():
            with closing(raw_http.upload(client, length)) as request:
                send = request.send if length else request.send_chunk
                send(within)

                def refused(send=send, past=past):
                    assert send(past).reply()[0] == 413

                rig.report(f"Seconds to refuse {what}", timed(refused), most=1)
        for what, content in huge.items():

            def identified(content=content):
                assert names(rig.identify(content))[0] in expected

            rig.report(f"Seconds to identify a {what}", timed(identified))
        rig.report(
            "The largest process's peak, MB", max(map(_peak, processes)) / MB, most=CAP // MB
        )


def many_jobs(rig):
    small = photos("leafsnap-field", BATCH)
    rig.warm_workers(2)
    groups = {"workers": _family(*rig.workers), "API": _family(rig.api)}
    resident = {}
    for done in range(BATCH, JOBS + 1, BATCH):
        replies = [rig.send(photo) for photo in small]
        rig.wait_until_drained()
        for reply in replies:
            rig.result(reply)
        resident[done] = {
            name: [each.memory_info().rss / MB for each in group] for name, group in groups.items()
        }
    for name in groups:
        early, late = resident[SETTLED_AFTER][name], resident[JOBS][name]
        before, after = max(zip(early, late, strict=True), key=lambda pair: pair[1] / pair[0])
        what = f"Memory of the {name} after {JOBS:,} jobs / after {SETTLED_AFTER:,}"
        note = f"{after:.0f} against {before:.0f} MB, in the process that grew most"
        rig.report(what, after / before, note, most=FLAT)


def second_process(rig):
    """Each page counts once, whichever processes share it."""
    held = []
    rig.run_workers(0)
    for count in (1, 2):
        rig.workers.append(rig.stack.worker(count))
        for reply in [rig.send(photo) for photo in rig.phone_photos]:
            rig.result(reply)
        held.append(sum(each.memory_full_info().pss for each in _family(*rig.workers)) / MB)
        rig.run_workers(0)
    note = f"{held[1]:.0f} against {held[0]:.0f} MB"
    rig.report("What a worker's second process adds, MB", held[1] - held[0], note, most=300)


def api_peak(rig):
    peak = max(map(_peak, _family(rig.api))) / MB
    rig.report("The API process's peak over all of the above, MB", peak, most=200)
