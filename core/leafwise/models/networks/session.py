"""The one place that imports ONNX Runtime."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

from joblib import cpu_count

_MOST_THREADS = 4  # one picture's matrices are too small to share among more
_PROVIDERS = ["CPUExecutionProvider"]

_threads = ContextVar("threads", default=1)


@contextmanager
def on_all_cores(*, wanted: bool = True) -> Iterator[None]:
    """Spread each picture over the cores. Where they are all busy, that costs an eighth more."""
    token = _threads.set(min(cpu_count(), _MOST_THREADS) if wanted else 1)
    try:
        yield
    finally:
        _threads.reset(token)


class Sessions:
    """A graph's sessions, one for each number of threads that it has been run on."""

    def __init__(self, graph: Path, *, lean: bool) -> None:
        self._open = cache(partial(open_session, graph, lean=lean))
        self.current()

    def current(self) -> Any:
        return self._open(threads=_threads.get())


def open_session(graph: bytes | Path, *, lean: bool = False, threads: int = 1) -> Any:
    """A `lean` one is slower, and never copies its weights."""
    options = _runtime().SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.enable_mem_pattern = False  # it keeps a plan for each number of patches
    options.log_severity_level = 4  # errors are raised as well
    options.add_session_config_entry("session.disable_prepacking", f"{lean:d}")
    # A thread that waits must leave its core to the other processes.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return _runtime().InferenceSession(graph, options, _PROVIDERS)


def save_packed(graph: Path, packed: Path) -> None:
    """A copy with the weights in the order that this processor multiplies them in.

    Sessions map its file, so all processes share one copy. Another processor packs its own.
    """
    options = _runtime().SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.graph_optimization_level = _runtime().GraphOptimizationLevel.ORT_DISABLE_ALL
    options.optimized_model_filepath = str(packed)
    for key, value in {
        "optimized_model_external_initializers_file_name": packed.with_suffix(".weights").name,
        "save_external_prepacked_constant_initializers": "1",
    }.items():
        options.add_session_config_entry(f"session.{key}", value)
    _runtime().InferenceSession(graph, options, _PROVIDERS)


def _runtime() -> ModuleType:
    # Its telemetry starts on import, before any call could turn it off.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    return onnxruntime  # type: ignore[no-any-return]
