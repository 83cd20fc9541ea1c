"""Answering for photo files, one after another or on all cores. Nothing is stored."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import click

from leafwise.arrays import Progress
from leafwise.computing.parallel import map_in_processes
from leafwise.errors import InputError, LeafwiseError
from leafwise.imaging import Photo, read_photo
from leafwise.imaging.capture import Capture, read_capture
from leafwise.photos.headers import count_pages
from leafwise.photos.hint import Hint
from leafwise.photos.organs import Organ, may_be_leaf
from leafwise.segmentation import find_leaves
from leafwise.segmentation.separation import separate
from leafwise.settings import Settings
from leafwise_api.schemas.fields import Failure
from leafwise_api.schemas.identifications import IdentifiedFiles, IdentifiedPhoto
from leafwise_db.library import regions
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Document
from leafwise_db.state import State
from leafwise_worker.context import Context
from leafwise_worker.jobs.identify import decode, identify, month_of
from leafwise_worker.runtime.runner import use_one_thread

log = logging.getLogger(__name__)

# Loading the model and the index takes about as long as this many photos.
_PHOTOS_A_PROCESS = 8

Plant = Sequence[tuple[Path, Organ]]


@dataclass(frozen=True)
class Options:
    top: int
    lang: str
    region_id: int | None  # None picks it by each plant's position
    hint: Hint | None
    each_leaf: bool


@dataclass(frozen=True)
class _Found:
    outcome: Document | Failure
    photos: list[IdentifiedPhoto]
    leaf: int | None = None


def answer_all(
    context: Context, options: Options, plants: Sequence[Plant], progress: Progress | None
) -> Iterator[IdentifiedFiles]:
    """In the plants' order: one reply for each, or for each of its pages or leaves."""
    answerer = _Answerer(context, options)
    for replies in map_in_processes(
        answerer, plants, progress=progress, items_a_process=_PHOTOS_A_PROCESS
    ):
        yield from replies


@cache
def _own_context() -> Context:
    use_one_thread()
    return Context(State(Settings()), cached=True)


def _in_another_process(options: Options) -> "_Answerer":
    return _Answerer(_own_context(), options)


@dataclass(frozen=True)
class _Answerer:
    context: Context
    options: Options

    def __reduce__(self) -> tuple[Any, ...]:
        return _in_another_process, (self.options,)

    def __call__(self, plant: Plant) -> list[IdentifiedFiles]:
        limits = self.context.state.settings.limits
        count = count_pages(plant[0][0], limits) if len(plant) == 1 else 1
        pages = range(1, count + 1) if count > 1 else [None]
        return [reply for page in pages for reply in self._answer(plant, page)]

    def _photos(self, paths: Sequence[Path], page: int | None) -> list[Photo]:
        if page is None:
            return decode(self.context, paths)
        return [read_photo(paths[0], self.context.state.settings.limits, page)]

    def _answer(self, plant: Plant, page: int | None) -> list[IdentifiedFiles]:
        state, (paths, organs) = self.context.state, zip(*plant, strict=True)
        file = ", ".join(map(click.format_filename, paths))
        captures = [read_capture(path, state.settings.limits) for path in paths]
        capture = next((each for each in captures if each.latitude is not None), captures[0])
        region_id = self._region_of(capture)
        month = month_of(captures, now())
        try:
            found = self._look(self._photos(paths, page), organs, region_id, month)
        except InputError as error:
            found = [_Found(Failure(code=error.code, detail=str(error)), [])]
        except LeafwiseError:
            raise  # the library's fault, which every other photo would meet too
        except Exception as error:
            log.exception("Error in %s", file)
            found = [_Found(Failure(code="internal_error", detail=f"Leafwise failed: {error}"), [])]
        lang, about = self.options.lang, {"file": file, "page": page, **asdict(capture)}
        with state.read() as tx:
            return [
                IdentifiedFiles.of(tx, region_id, f.outcome, f.photos, lang, leaf=f.leaf, **about)
                for f in found
            ]

    def _region_of(self, capture: Capture) -> int:
        if self.options.region_id is not None:
            return self.options.region_id
        with self.context.state.read() as tx:
            return regions.for_photo(tx, None, capture.latitude, capture.longitude)

    def _look(
        self, photos: list[Photo], organs: Sequence[Organ], region_id: int, month: int
    ) -> list[_Found]:
        if not (self.options.each_leaf and may_be_leaf(organs[0])):
            return [self._identify(photos, organs, region_id, month)]
        [page] = photos
        leaves = find_leaves(page)
        if len(leaves) < 2:
            whole = self._identify(photos, organs, region_id, month)
            return [replace(whole, leaf=1 if whole.photos[0].outline else None)]
        outlines = [leaf.outline() for leaf in leaves]
        found = []
        for at, own in enumerate(separate(page, leaves)):
            outcome = self._identify([own], organs, region_id, month).outcome
            found.append(_Found(outcome, [_shown(page, organs[0], outlines[at], outlines)], at + 1))
        return found

    def _identify(
        self, photos: list[Photo], organs: Sequence[Organ], region_id: int, month: int
    ) -> _Found:
        hint = self.options.hint
        hints = [hint if hint and hint.photo == at else None for at in range(len(photos))]
        outcome = identify(self.context, photos, hints, organs, region_id, self.options.top, month)
        shown = map(_shown, photos, organs, outcome.outlines, outcome.leaves)
        return _Found(outcome.result, list(shown))


def _shown(
    photo: Photo, organ: Organ, outline: list[list[float]], leaves: list[list[list[float]]]
) -> IdentifiedPhoto:
    size = {"width": photo.width, "height": photo.height}
    return IdentifiedPhoto(outline=outline, leaves=leaves, organ=organ, url=None, **size)
