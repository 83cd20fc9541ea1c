"""Stores that speak S3 with an accent, played by a small server on loopback."""

import os
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from leafwise.errors import NotFoundError, UnavailableError
from leafwise_db.storage.s3 import S3Store


class Provider(BaseHTTPRequestHandler):
    """It lets only `ours/` be listed, and its one file there cannot be read or deleted."""

    LOCKED = "ours/locked"

    def do_GET(self):
        query = dict(parse_qsl(urlsplit(self.path).query))
        if not query.get("prefix", "").startswith("ours/"):
            return self.refuse(403, "AccessDenied")
        listed = f"<Contents><Key>{self.LOCKED}</Key></Contents>"
        listed *= self.LOCKED.startswith(query["prefix"])
        return self.answer(200, f"<ListBucketResult>{listed}</ListBucketResult>")

    def do_HEAD(self):
        self.answer(403, "")

    def do_DELETE(self):
        self.refuse(*((403, "AccessDenied") if self.LOCKED in self.path else (404, "NoSuchKey")))

    def refuse(self, status, code):
        self.answer(status, f"<Error><Code>{code}</Code></Error>")

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        """Quiet."""


@pytest.fixture(scope="module")
def store():
    # Everything is explicit, so that boto3 looks for nothing and asks no other address.
    env = {
        "AWS_ACCESS_KEY_ID": "key",
        "AWS_SECRET_ACCESS_KEY": "secret",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
    }
    with HTTPServer(("127.0.0.1", 0), Provider) as server, pytest.MonkeyPatch.context() as patch:
        for name, value in env.items():
            patch.setenv(name, value)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        url = f"s3://leaves/ours?endpoint=http://127.0.0.1:{server.server_port}&region=us-east-1"
        with closing(S3Store(url)) as store:
            yield store
        server.shutdown()


def test_404_to_a_deletion_means_gone_and_403_does_not(store):
    store.delete("uploads/gone")
    with pytest.raises(UnavailableError, match="denied"):
        store.delete("locked")


def test_credentials_for_one_prefix_are_enough_and_tell_missing_from_denied(store):
    store.prepare()
    with pytest.raises(NotFoundError):
        store.get("missing")
    with pytest.raises(NotFoundError), store.local_copy("lock"):
        pass
    with pytest.raises(UnavailableError, match="denied"):
        store.get("locked")
