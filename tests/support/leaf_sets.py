"""Small leaf sets on disk. Reading a set decodes no photo, so a JPEG's first bytes will do."""

import io
import os
import tarfile
import zipfile

import openpyxl
from hypothesis import HealthCheck, settings

from leafwise.leafsets import open_leaf_set

JPEG = b"\xff\xd8\xff\xe0"
# LEAFWISE_TEST_FUZZ=20000 turns the property tests into a fuzzing run with fresh seeds.
_FUZZ = int(os.environ.get("LEAFWISE_TEST_FUZZ", "0"))
QUICK = settings(
    max_examples=_FUZZ or 60,
    derandomize=not _FUZZ,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)


def photos(*names):
    return {name: JPEG + name.encode() for name in names}


def make_folder(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def zip_bytes(files, compression=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def tar_bytes(files, compression="", extra=()):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
        for member in extra:
            archive.addfile(member)
    return stream.getvalue()


def xlsx_bytes(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def outcome(path, **options):
    """A set's species by file, and its reasons by skipped file."""
    with open_leaf_set(path, **options) as leaves:
        assert all(entry.path.is_file() for entry in leaves.entries)
        return (
            {entry.file: entry.species for entry in leaves.entries},
            {one.file: one.reason for one in leaves.skipped},
        )
