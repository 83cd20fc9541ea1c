"""The one place that imports ONNX Runtime."""

import os
from pathlib import Path
from typing import Any


def open_session(graph: bytes | Path, *, lean: bool = False) -> Any:
    """A session on one native thread. A `lean` one is slower, and holds no copy of its weights."""
    # Its telemetry starts on import, before any call could turn it off.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it keeps a plan for each number of patches
    options.log_severity_level = 4  # errors are raised as well
    options.add_session_config_entry("session.disable_prepacking", f"{lean:d}")
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
