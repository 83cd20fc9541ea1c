"""The public leaf sets as descriptors, through the cache that `leafwise evaluate` keeps."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from leafwise.evaluation.descriptions import Library

from leafwise.leafsets.labelled_photos import open_labelled
from leafwise.settings import Settings
from leafwise_cli.output import progress_bar


def data_folder():
    folder = os.environ.get("LEAFWISE_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        sys.exit("Set LEAFWISE_TEST_DATA to the folder of public data sets.")
    return Path(folder)


@dataclass
class DescribedSets:
    names: tuple[str, ...]
    library: Library

    def rows(self, *names):
        return self.library.pool.rows_of(map(self.names.index, names))

    def references(self, *names):
        rows = self.rows(*names)
        return self.library.references(rows[~np.isin(rows, list(self.library.failures))])


def describe(*names, queries=()):
    """The named sets as references, and those in `queries` as queries."""
    every = (*names, *queries)
    with open_labelled([data_folder() / name for name in every]) as pool:
        training, testing = np.arange(len(names)), np.arange(len(names), len(every))
        with progress_bar("Describing") as progress:
            rows = pool.rows_of(training), pool.rows_of(testing)
            library = Library(pool, *rows, Settings(), progress)
    if library.why_no_weights:
        sys.exit(library.why_no_weights)
    return DescribedSets(every, library)
