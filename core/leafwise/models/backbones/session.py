"""The one place that imports ONNX Runtime."""

import os
from pathlib import Path
from typing import Any


def open_session(graph: bytes | Path) -> Any:
    """A session on one native thread."""
    # Its telemetry starts on import, before any call could turn it off.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it keeps a plan for each number of patches
    options.log_severity_level = 4  # errors are raised as well
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
