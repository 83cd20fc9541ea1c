"""The short fault run. `python -m benchmarks.faults` is the long one, and times the recoveries."""

from contextlib import closing

from tests.support.faults import FAULTS, FaultRun


def test_no_accepted_photo_is_lost_to_any_fault(tmp_path):
    run = FaultRun(tmp_path, photos_a_second=2, outage_seconds=0.5, lease_seconds=2)
    with closing(run):
        for name in FAULTS:
            run.strike(name)
        counts = run.finish()
    assert counts["failed"] == counts["poisoned"] == 1
    assert counts["done"] == counts["accepted"] - 1
