"""What a test needs from the machine. Without it the test skips; in CI it fails instead."""

import os
import shutil
from pathlib import Path

import pytest


def missing(reason):
    if os.environ.get("CI"):
        pytest.fail(f"CI must not skip: {reason}")
    pytest.skip(reason)


def data_folder():
    folder = os.environ.get("LEAFWISE_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        missing("LEAFWISE_TEST_DATA does not name the folder of public data sets")
    return Path(folder).resolve()


def program(name):
    return shutil.which(name) or missing(f"{name} is not on the PATH")
