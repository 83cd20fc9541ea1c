import gzip
import io
import random
import struct
import tarfile
import tracemalloc
import zipfile
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafwise.errors import InputError
from leafwise.leafsets import archives, check_archive, open_leaf_set
from leafwise.photos.limits import Limits
from tests.support.leaf_sets import JPEG, QUICK, outcome, photos, tar_bytes, zip_bytes

WANTED = {"set/Acer rubrum/a.jpg": "Acer rubrum", "set/Érable/b.JPG": "Érable"}
FILES = photos(*WANTED)
WHOLE = {"zip": zip_bytes(FILES)} | {
    f"tar {kind}": tar_bytes(FILES, kind) for kind in ("", "gz", "bz2", "xz")
}


@pytest.fixture
def upload(tmp_path):
    def save(content):
        (tmp_path / "upload").write_bytes(content)
        return tmp_path / "upload"

    return save


@pytest.mark.parametrize("kind", WHOLE)
def test_an_archive_is_told_by_its_bytes_and_leaves_nothing_behind(upload, tmp_path, kind):
    stream = io.BytesIO(WHOLE[kind])
    check_archive(stream)
    with open_leaf_set(upload(stream.read()), scratch=tmp_path) as leaves:
        assert {entry.file: entry.path.read_bytes() for entry in leaves.entries} == FILES
    assert [path.name for path in tmp_path.iterdir()] == ["upload"]


def test_litter_backslashes_and_folder_members(upload):
    files = {"./": "", "oak/": "", "__MACOSX/oak/._a.jpg": "x", "oak/Thumbs.db": "x"}
    content = zip_bytes(files | photos("oak\\a.jpg", "./ash/a.jpg"))
    assert outcome(upload(content)) == ({"oak/a.jpg": "oak", "ash/a.jpg": "ash"}, {})


def legacy_zip(names, encoding):
    """zipfile would flag these names as UTF-8, so they are put in afterwards."""
    raw = [f"{name}/IMG_0001.jpg".encode(encoding) for name in names]
    marks = [chr(ord("Q") + index) * len(name) for index, name in enumerate(raw)]
    content = zip_bytes(dict.fromkeys(marks, JPEG))
    for mark, name in zip(marks, raw, strict=True):
        content = content.replace(mark.encode(), name)
    return content


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("utf-8", ["Érable", "イロハモミジ"]),
        ("cp437", ["Chêne"]),
        ("cp437", ["Süßkirsche", "Lärche"]),
        ("cp850", ["Rødgran", "Quercus × turneri"]),
        ("cp850", ["Ré"]),
        ("cp1252", ["Érable", "Hêtre", "Föhre"]),
        ("cp866", ["Клён остролистный", "Дуб черешчатый"]),
        ("cp866", ["Дуб"]),
        ("cp932", ["イロハモミジ", "染井吉野", "いちょう"]),
        ("gbk", ["鸡爪槭", "银杏", "中国枫香树"]),
        ("cp949", ["단풍나무", "은행나무"]),
    ],
)
def test_zip_names_without_the_utf8_flag(upload, encoding, names):
    found, _ = outcome(upload(legacy_zip(names, encoding)))
    assert set(found.values()) == set(names)


def test_the_encoding_assumed_for_zip_names_is_named(upload):
    # chardet does not take katakana alone for Japanese, so only the note shows what went wrong.
    with open_leaf_set(upload(legacy_zip(["イロハモミジ", "ソメイヨシノ"], "cp932"))) as leaves:
        assert "list of names is not Unicode, and was read as" in leaves.notes[0]
    with open_leaf_set(upload(legacy_zip(["Érable"], "utf-8"))) as leaves:
        assert leaves.notes == []


def test_a_unicode_path_field_gives_the_name(upload):
    member, name = zipfile.ZipInfo("D_b/1.jpg"), "Dąb/1.jpg".encode()
    member.extra = struct.pack("<HHBL", 0x7075, 5 + len(name), 1, zlib.crc32(b"D_b/1.jpg")) + name
    assert outcome(upload(zip_bytes({member: JPEG}))) == ({"Dąb/1.jpg": "Dąb"}, {})


def tar_member(kind, size=0):
    member = tarfile.TarInfo("oak/x.jpg")
    member.type, member.linkname, member.size = kind, "a.jpg", size
    return member


def zip_link():
    member = zipfile.ZipInfo("oak/x.jpg")
    member.external_attr = 0o120777 << 16
    return zip_bytes({member: "a.jpg"})


def patched(offset, form, value, mark=b"PK\x01\x02"):
    content = bytearray(WHOLE["zip"])
    struct.pack_into(form, content, content.index(mark) + offset, value)
    return bytes(content)


REFUSED = {
    "parent": (zip_bytes(photos("oak/../../a.jpg")), "unsafe_archive"),
    "backslashes": (zip_bytes(photos("..\\a.jpg")), "unsafe_archive"),
    "drive": (zip_bytes(photos("C:\\a.jpg")), "unsafe_archive"),
    "absolute": (tar_bytes(photos("/oak/a.jpg")), "unsafe_archive"),
    "tar parent": (tar_bytes(FILES | photos("../a.jpg"), "gz"), "unsafe_archive"),
    "zip link": (zip_link(), "unsafe_archive"),
    "tar link": (tar_bytes(FILES, extra=[tar_member(tarfile.SYMTYPE)]), "unsafe_archive"),
    "hard link": (tar_bytes(FILES, extra=[tar_member(tarfile.LNKTYPE)]), "unsafe_archive"),
    "pipe": (tar_bytes(FILES, extra=[tar_member(tarfile.FIFOTYPE)]), "unsafe_archive"),
    "encrypted": (patched(8, "<H", 1), "encrypted_archive"),
    "bzip2 zip": (zip_bytes(FILES, zipfile.ZIP_BZIP2), "unsupported_compression"),
    "zip bomb": (patched(24, "<L", 10**9), "archive_expands_too_far"),
    "tar bomb": (gzip.compress(tar_member(b"0", 10**9).tobuf()), "archive_expands_too_far"),
    "huge header": (gzip.compress(tar_member(b"x", 10**9).tobuf()), "damaged_archive"),
    "huge directory": (patched(12, "<L", 10**9, b"PK\x05\x06"), "too_many_files"),
    "tar cut between members": (WHOLE["tar "][:1024], "damaged_archive"),
    "tar cut in a member": (WHOLE["tar "][:520], "damaged_archive"),
    **{
        f"cut {kind}": (WHOLE[kind][:-6], "damaged_archive") for kind in ("zip", "tar gz", "tar xz")
    },
    "gzip of text": (gzip.compress(b"hello" * 200), "damaged_archive"),
    "rar": (b"Rar!\x1a\x07\x00", "not_an_archive"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_both_the_quick_check_and_opening_refuse(upload, tmp_path, case):
    content, code = REFUSED[case]
    stream = io.BytesIO(content)
    with pytest.raises(InputError) as quick:
        check_archive(stream)
    with pytest.raises(InputError) as opening:
        outcome(upload(content), scratch=tmp_path)
    assert (quick.value.code, opening.value.code, stream.tell()) == (code, code, 0)
    assert [path.name for path in tmp_path.iterdir()] == ["upload"]


@pytest.mark.parametrize("kind", ["zip", "tar gz"])
def test_size_and_count_limits(monkeypatch, kind):
    with pytest.raises(InputError, match="larger than 100 bytes"):
        check_archive(io.BytesIO(WHOLE[kind]), Limits(archive_bytes=100))
    monkeypatch.setattr(archives, "MAX_MEMBERS", 1)
    with pytest.raises(InputError, match="too many files"):
        check_archive(io.BytesIO(WHOLE[kind]))


def test_opening_checks_what_the_quick_check_did_not_reach(upload):
    litter = {f"._{number}": b"" for number in range(3000)}
    content = tar_bytes(litter | FILES | photos("../a.jpg"))
    check_archive(io.BytesIO(content))
    with pytest.raises(InputError, match="leads outside"):
        outcome(upload(content))


def test_a_damaged_or_oversized_member_does_not_sink_the_rest(upload):
    files = FILES | {"set/oak/bad.jpg": b"rotten", "set/oak/big.jpg": JPEG * 300}
    content = zip_bytes(files, zipfile.ZIP_STORED).replace(b"rotten", b"rOtten")
    found, skipped = outcome(upload(content), limits=Limits(photo_bytes=1000))
    assert found == WANTED
    assert "Damaged" in skipped["set/oak/bad.jpg"]
    assert "limit of 1 kB" in skipped["set/oak/big.jpg"]


@pytest.mark.parametrize("pack", [tar_bytes, lambda files: zip_bytes(files, zipfile.ZIP_STORED)])
def test_a_member_is_never_held_in_memory_whole(upload, pack):
    path = upload(pack({"oak/a.jpg": random.Random(0).randbytes(1000) * 20_000}))
    tracemalloc.start()
    try:
        assert outcome(path) == ({"oak/a.jpg": "oak"}, {})
        assert tracemalloc.get_traced_memory()[1] < 8_000_000
    finally:
        tracemalloc.stop()


@QUICK
@given(
    st.sampled_from(sorted(WHOLE)),
    st.lists(st.tuples(st.integers(0, 3000), st.binary(min_size=1, max_size=4)), max_size=4),
    st.none() | st.integers(0, 3000),
)
def test_a_mangled_archive_is_refused_or_read_within_its_folder(upload, tmp_path, kind, edits, cut):
    content = bytearray(WHOLE[kind])
    for position, new in edits:
        position %= len(content)
        content[position : position + len(new)] = new
    try:
        check_archive(io.BytesIO(content[:cut]))
        with open_leaf_set(upload(content[:cut]), scratch=tmp_path) as leaves:
            assert all(entry.path.parent.parent == tmp_path for entry in leaves.entries)
            if kind != "tar ":  # a plain tar has no checksum of its contents
                assert all(entry.path.read_bytes() in FILES.values() for entry in leaves.entries)
    except InputError as error:
        assert error.code != InputError.code
