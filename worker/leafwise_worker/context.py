"""What one process needs to run jobs."""

from leafwise_db.state import State
from leafwise_worker.search.describers import Describers
from leafwise_worker.search.matrix import Matrices, MatrixFiles, create_files
from leafwise_worker.search.names import NameCache
from leafwise_worker.search.searchers import Searchers


class Context:
    def __init__(
        self, state: State, files: MatrixFiles | None = None, *, cached: bool = False
    ) -> None:
        """`cached` keeps embeddings on disk, for commands; a service's photos leave no trace."""
        self.state = state
        self.describers = Describers(state, cached=cached)
        self.files = files or create_files(state.settings.cache)
        self.matrices = Matrices(state, self.files)
        self.names = NameCache(state)
        self.searchers = Searchers(state, self.describers, self.matrices, self.names)

    def close(self) -> None:
        for file in self.files:
            file.close()
        self.state.close()
