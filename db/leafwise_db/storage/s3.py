"""A photo store in an S3 bucket: `s3://BUCKET/PREFIX?endpoint=URL&region=NAME`."""

import io
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO
from urllib.parse import parse_qsl, urlsplit

from leafwise.errors import InputError
from leafwise_db.storage.store import missing_file, store_down

try:
    import boto3
    from boto3.exceptions import Boto3Error
    from boto3.s3.transfer import TransferConfig
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError
except ImportError as error:
    raise InputError("An s3:// store needs boto3: install Leafwise with its s3 extra.") from error


_FORM = (
    "An S3 store's URL must look like s3://BUCKET/PREFIX?endpoint=URL&region=NAME. "
    "Its credentials go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
)
# A reply without a body has its status for a code.
_NO_FILE = ("NoSuchKey", "404")
# Also what a missing file gives to credentials that may list only a prefix.
_DENIED = ("AccessDenied", "403")
_MEANINGS = dict.fromkeys(_DENIED, "that access is denied") | {
    "404": "that there is no such bucket"
}
ONE_REQUEST_BYTES = 64 << 20
# One part at a time, so that a large file costs an API process no more memory than a part.
_TRANSFER = TransferConfig(use_threads=False)


def _code(error: ClientError) -> str:
    return str(error.response.get("Error", {}).get("Code"))


class S3Store:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        options = dict(parse_qsl(parts.query))
        if not re.fullmatch(r"[\w.-]+", parts.netloc) or options.keys() - {"endpoint", "region"}:
            raise InputError(_FORM)
        self._bucket = parts.netloc
        self._prefix = f"{parts.path.strip('/')}/".lstrip("/")
        config = Config(
            connect_timeout=3,
            read_timeout=10,
            retries={"mode": "standard", "total_max_attempts": 2},
            max_pool_connections=32,
            # Not every server that speaks S3 knows Amazon's newer checksums.
            request_checksum_calculation="when_required" if "endpoint" in options else None,
        )
        try:
            self._client = boto3.session.Session().client(
                "s3",
                endpoint_url=options.get("endpoint"),
                region_name=options.get("region"),
                config=config,
            )
        except (ValueError, BotoCoreError) as error:
            raise InputError(f"{error}. {_FORM}") from error

    @contextmanager
    def _reaching(self, path: str | None = None) -> Iterator[None]:
        try:
            yield
        except ClientError as error:
            code = _code(error)
            if path is not None and code in _NO_FILE + _DENIED and self._first(path) != path:
                raise missing_file(path) from error
            raise store_down(f"S3 answered {_MEANINGS.get(code, code)}") from error
        except (BotoCoreError, Boto3Error) as error:
            raise store_down(type(error).__name__) from error

    def prepare(self) -> None:
        """The bucket is the operator's to create, with their own access rules."""
        self.check()

    def check(self) -> None:
        # Not HeadBucket, which takes the right to list the whole bucket.
        self._first("")

    def _first(self, start: str) -> str | None:
        """The first path that starts so."""
        with self._reaching():
            listed = self._client.list_objects_v2(
                Bucket=self._bucket, Prefix=self._prefix + start, MaxKeys=1
            )
        paths = (item["Key"].removeprefix(self._prefix) for item in listed.get("Contents", []))
        return next(paths, None)

    def put(self, path: str, content: bytes | IO[bytes]) -> None:
        stream = io.BytesIO(content) if isinstance(content, bytes) else content
        size, _ = stream.seek(0, io.SEEK_END), stream.seek(0)
        key = self._prefix + path
        with self._reaching():
            if size <= ONE_REQUEST_BYTES:
                self._client.put_object(Bucket=self._bucket, Key=key, Body=stream)
            else:
                self._client.upload_fileobj(stream, self._bucket, key, Config=_TRANSFER)

    def get(self, path: str) -> bytes:
        with self._reaching(path):
            reply = self._client.get_object(Bucket=self._bucket, Key=self._prefix + path)
            return bytes(reply["Body"].read())

    @contextmanager
    def local_copy(self, path: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="leafwise-") as folder:
            copy = Path(folder, Path(path).name)
            with self._reaching(path):
                key = self._prefix + path
                self._client.download_file(self._bucket, key, str(copy), Config=_TRANSFER)
            yield copy

    def delete(self, path: str) -> None:
        with self._reaching():
            for file in [*(file for file, _ in self.walk(path)), path]:
                try:
                    self._client.delete_object(Bucket=self._bucket, Key=self._prefix + file)
                except ClientError as error:
                    # Amazon answers 204 for a file that is not there, and Google 404.
                    if _code(error) not in _NO_FILE:
                        raise

    def walk(self, folder: str = "") -> Iterator[tuple[str, datetime]]:
        prefix = self._prefix + (f"{folder}/" if folder else "")
        with self._reaching():
            pages = self._client.get_paginator("list_objects_v2")
            for page in pages.paginate(Bucket=self._bucket, Prefix=prefix):
                for item in page.get("Contents", []):
                    yield item["Key"].removeprefix(self._prefix), item["LastModified"]

    def close(self) -> None:
        self._client.close()
