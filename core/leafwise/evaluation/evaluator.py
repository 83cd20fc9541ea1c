"""Evaluations of leaf sets, which share one extraction."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np

from leafwise.arrays import Floats, Progress
from leafwise.described import DescribedPhotos
from leafwise.errors import InputError
from leafwise.evaluation.paper_features import columns_of, measure_photos
from leafwise.evaluation.protocols import SEEDS, parse_protocol
from leafwise.evaluation.rankers import NearestRanker, Ranker, SvmRanker
from leafwise.evaluation.recogniser_ranker import RecogniserRanker
from leafwise.evaluation.report.page import prepare_page, write_page
from leafwise.evaluation.report.scores import TOPS, Report, score
from leafwise.evaluation.reul2016.estimators import PAPER_MODELS, SVM_MODEL
from leafwise.evaluation.trials import Trials
from leafwise.leafsets.labelled_photos import LabelledPhotos, open_labelled
from leafwise.models.catalogue import Model
from leafwise.models.lookup import find_model
from leafwise.segmentation import METHODS
from leafwise.settings import Settings

DEFAULT_MODEL = "default"  # stands for the one that LEAFWISE_MODEL names

PathLike = Path | str


class Evaluator:
    """Leaf sets are named by their position among the labelled photos."""

    def __init__(
        self,
        labelled: LabelledPhotos,
        settings: Settings,
        method: str = "auto",
        progress: Progress | None = None,
    ) -> None:
        if method not in METHODS:
            raise InputError(
                f"There is no segmenter {method!r}. Choose from {', '.join(METHODS)}.",
                "unknown_method",
            )
        self.labelled, self.settings, self.method, self.progress = (
            labelled,
            settings,
            method,
            progress,
        )
        self._described: dict[Model, DescribedPhotos] = {}

    @cached_property
    def features(self) -> tuple[Floats, dict[int, str]]:
        return measure_photos(self.labelled.photos, self.settings, self.method, self.progress)

    def evaluate(
        self,
        train: Sequence[int],
        test: int | None = None,
        *,
        protocol: str | None = None,
        model: str = DEFAULT_MODEL,
        classes: Sequence[str] | None = None,
        rank: str = "species",
        seeds: int = SEEDS,
        grid_search: bool = False,
    ) -> Report:
        if test is not None and protocol is not None:
            raise _conflict("Give a test set or a protocol: a protocol divides the training sets.")
        if seeds < 1:
            raise InputError("At least one seed is needed.", "invalid_protocol")
        division = parse_protocol("loo" if protocol is None else protocol)
        labelled = self.labelled
        taxa, names = labelled.taxa(rank)
        training = labelled.rows_of(train)
        testing = training if test is None else labelled.rows_of([test])
        ranker = self._ranker(model, classes, grid_search, rank)
        trials = Trials(labelled, ranker, taxa, self.progress)
        if test is None:
            runs = trials.within(training, division, seeds)
        else:
            runs = trials.across(training, testing)
        used = set(np.union1d(training, testing).tolist())
        return {
            "model": model,
            "protocol": str(division) if test is None else "test",
            "rank": rank,
            "train": [labelled.set_names[index] for index in train],
            "test": None if test is None else labelled.set_names[test],
            **ranker.details(),
            **score(trials, runs, names),
            "failed": [
                {"file": labelled.photos[row].file, "reason": reason}
                for row, reason in ranker.failures.items()
                if row in used
            ],
            "skipped": [{"file": one.file, "reason": one.reason} for one in labelled.skipped],
        }

    def _ranker(
        self, model: str, classes: Sequence[str] | None, grid_search: bool, rank: str
    ) -> Ranker:
        if grid_search and model != SVM_MODEL:
            raise _conflict(f"A grid search is for the model {SVM_MODEL}.")
        if model not in PAPER_MODELS:
            chosen = find_model(
                self.settings.model if model == DEFAULT_MODEL else model, self.settings
            )
            if classes is not None or self.method != "auto":
                raise _conflict("Only the reul2016 models take feature classes or a segmenter.")
            if chosen not in self._described:
                self._described[chosen] = DescribedPhotos(
                    self.labelled, chosen, self.settings, self.progress
                )
            # Ten genera may take every species to find.
            depth = max(TOPS) if rank == "species" else len(self.labelled.species_names)
            return RecogniserRanker(self._described[chosen], depth)
        classes = PAPER_MODELS[model] if classes is None else classes
        columns_of(classes)  # a wrong name should fail before the extraction, not after it
        if model == SVM_MODEL:
            return SvmRanker(self.labelled, *self.features, classes, grid_search)
        return NearestRanker(self.labelled, *self.features, classes)


def _conflict(message: str) -> InputError:
    return InputError(message, "conflicting_options")


@contextmanager
def open_evaluator(
    paths: Sequence[PathLike],
    group: str | None = None,
    method: str = "auto",
    progress: Progress | None = None,
) -> Iterator[Evaluator]:
    settings = Settings()
    with open_labelled([Path(path) for path in paths], group, settings.limits) as labelled:
        yield Evaluator(labelled, settings, method, progress)


def evaluate(
    train: PathLike | Sequence[PathLike],
    test: PathLike | None = None,
    *,
    protocol: str | None = None,
    model: PathLike = DEFAULT_MODEL,
    rank: str = "species",
    seeds: int = SEEDS,
    group: str | None = None,
    classes: Sequence[str] | None = None,
    method: str = "auto",
    grid_search: bool = False,
    html: PathLike | None = None,
    progress: Progress | None = None,
) -> Report:
    """What `leafwise evaluate --json` prints. docs/research/evaluation.md describes each key."""
    sets = [train] if isinstance(train, PathLike) else list(train)
    if not sets:
        raise InputError("Give at least one training set.", "empty_leaf_set")
    if html is not None:
        prepare_page(Path(html))
    with open_evaluator(
        [*sets, *([] if test is None else [test])], group, method, progress
    ) as evaluator:
        report = evaluator.evaluate(
            range(len(sets)),
            None if test is None else len(sets),
            protocol=protocol,
            model=str(model),
            classes=classes,
            rank=rank,
            seeds=seeds,
            grid_search=grid_search,
        )
        if html is not None:
            write_page(Path(html), report, evaluator.labelled, method, evaluator.settings.limits)
    return report
