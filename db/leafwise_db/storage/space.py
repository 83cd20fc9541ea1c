"""The reserve on a local disk. New work leaves it alone, so that accepted photos can still be
answered and deleted.
"""

import shutil
from pathlib import Path

from leafwise.errors import UnavailableError

_RESERVED_SHARE = 0.05
_LEAST_RESERVE_BYTES = 30_000_000
_MOST_RESERVE_BYTES = 1_000_000_000


def require(folder: Path, size: int) -> None:
    """Raise unless so many bytes fit beside the reserve."""
    try:
        disk = shutil.disk_usage(folder)
    except OSError:
        return  # an outage, which whatever uses the folder next will name
    reserve = min(max(_RESERVED_SHARE * disk.total, _LEAST_RESERVE_BYTES), _MOST_RESERVE_BYTES)
    if disk.free - size < reserve:
        raise UnavailableError(
            f"The service's disk is too full to take more: it keeps {reserve / 1e6:,.0f} MB free "
            "to finish what it has accepted. Try again when space has been freed.",
            "no_space",
        )
