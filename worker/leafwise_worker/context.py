"""What one process needs to run jobs."""

from collections.abc import Sequence

import numpy as np

from leafwise.index.references import References
from leafwise_db.library.descriptors import Member
from leafwise_db.schema.tables import GLOBAL
from leafwise_db.state import State
from leafwise_worker.search.extractors import Extractors
from leafwise_worker.search.matrix import Matrix, MatrixFiles, create_files
from leafwise_worker.search.searchers import Searchers


class Context:
    def __init__(
        self, state: State, files: MatrixFiles | None = None, *, cached: bool = False
    ) -> None:
        """`cached` keeps embeddings on disk, for commands; a service's photos leave no trace."""
        self.state = state
        self.extractors = Extractors(state.settings, cached=cached)
        self.files = files or create_files(state.settings.cache)
        self.searchers = Searchers(self)
        self._matrices: dict[str, Matrix] = {}

    def matrix(self, extractor: str) -> Matrix:
        if extractor not in self._matrices:
            size = self.extractors.get(extractor).size
            self._matrices[extractor] = Matrix(self.state, self.files[extractor], size)
        return self._matrices[extractor]

    def references(self, extractor: str, members: Sequence[Member]) -> References:
        table = np.array(members, np.int64).reshape(-1, len(Member._fields))
        rows, specimens, species, groups, collections, regions = np.ascontiguousarray(table.T)
        return References(
            matrix=self.matrix(extractor).holding(rows),
            rows=rows,
            specimens=specimens,
            species=species,
            groups=groups,
            collections=collections,
            local=regions != GLOBAL,
        )

    def close(self) -> None:
        for file in self.files.values():
            file.close()
        self.state.close()
