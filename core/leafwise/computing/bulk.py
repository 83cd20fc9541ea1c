"""Measuring many photo files: on all cores, and cached by content."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Protocol

import numpy as np

from leafwise.arrays import Progress
from leafwise.computing.cache import ArrayCache, Arrays
from leafwise.computing.parallel import map_in_processes
from leafwise.errors import InputError


class Source(Protocol):
    @property
    def key(self) -> str:
        """Equal for sources that measure alike; empty if the file cannot be read."""


def measure_all(
    measure: Callable[..., Arrays],
    sources: Sequence[Source],
    cache: ArrayCache,
    progress: Progress | None = None,
) -> tuple[dict[int, Arrays], dict[int, str]]:
    """What `measure` gives for each source, and why each of the others failed, both by position.

    `measure` must pickle. It raises InputError for a photo that it cannot use.
    """
    results = [cache.get(source.key) for source in sources]
    absent = [at for at, result in enumerate(results) if result is None]
    work = partial(_measure, measure, cache)
    measured = map_in_processes(work, [sources[at] for at in absent], progress=progress)
    for at, result in zip(absent, measured, strict=True):
        results[at] = result
    found = {at: each for at, each in enumerate(results) if each is not None}
    failures = {at: str(each["failure"]) for at, each in found.items() if "failure" in each}
    return {at: each for at, each in found.items() if at not in failures}, failures


def _measure(measure: Callable[..., Arrays], cache: ArrayCache, source: Source) -> Arrays:
    try:
        arrays = measure(source)
    except InputError as error:
        arrays = {"failure": np.array(str(error))}
        if error.code != "no_leaf":
            return arrays  # not cached, since a higher limit or a codec may mend it
    if source.key:
        cache.put(source.key, arrays)
    return arrays
