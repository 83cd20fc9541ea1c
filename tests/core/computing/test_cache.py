import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from leafwise.computing.cache import ArrayCache

VALUES = np.arange(600, dtype=np.float16).reshape(2, 300)
ENTRY = {"values": VALUES}


def test_an_array_comes_back_under_its_key_and_namespace_only(tmp_path):
    ArrayCache(tmp_path, "v1").put("a/../b é", ENTRY)
    found = ArrayCache(tmp_path, "v1").get("a/../b é")["values"]
    assert (found.dtype, found.tolist()) == (VALUES.dtype, VALUES.tolist())
    assert ArrayCache(tmp_path, "v1").get("b") is None
    assert ArrayCache(tmp_path, "v2").get("a/../b é") is None


@pytest.mark.parametrize(
    "damage", [lambda old: b"", lambda old: old[:200], lambda old: old[:500] + b"?" + old[501:]]
)
def test_a_damaged_entry_is_a_miss_and_can_be_replaced(tmp_path, damage):
    cache = ArrayCache(tmp_path, "v1")
    cache.put("key", ENTRY)
    [file] = tmp_path.rglob("*.npz")
    file.write_bytes(damage(file.read_bytes()))
    assert cache.get("key") is None
    cache.put("key", ENTRY)
    assert cache.get("key")["values"].tolist() == VALUES.tolist()


def test_the_folder_may_be_deleted_or_unwritable(tmp_path):
    cache = ArrayCache(tmp_path / "cache", "v1")
    cache.put("key", ENTRY)
    shutil.rmtree(tmp_path / "cache")
    assert cache.get("key") is None
    (tmp_path / "cache").touch()  # a file in the way stops even root
    cache.put("key", ENTRY)
    assert cache.get("key") is None


def test_a_reader_never_sees_half_an_entry(tmp_path):
    def write_and_read(value):
        cache = ArrayCache(tmp_path, "v1")
        cache.put("key", {"values": np.full(50_000, value)})
        return np.ptp(cache.get("key")["values"])

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(write_and_read, range(40))) == {0}
    assert len([path for path in tmp_path.rglob("*") if path.is_file()]) == 1
