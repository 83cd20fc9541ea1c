"""Throwaway PostgreSQL, Redis and S3 servers on free loopback ports."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from unittest import mock

import boto3
import botocore.config
import botocore.exceptions
import psycopg
import redis

from tests.support import needs

_WEED_PARTS = ("master", "volume", "filer", "s3")


def free_ports(count):
    """Below the range that the system gives to outgoing connections, where one could be taken
    while its server is being restarted.
    """
    ports = []
    with ExitStack() as held:
        while len(ports) < count:
            port = 12_000 + secrets.randbelow(20_000)
            with suppress(OSError):
                held.enter_context(socket.create_server(("127.0.0.1", port)))
                ports.append(port)
    return ports


def free_port():
    return free_ports(1)[0]


def eventually(condition, seconds=90, what=None):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"{what or condition} did not happen in {seconds} s"
        time.sleep(0.05)
    return value


def _postgres_programs():
    if initdb := shutil.which("initdb"):
        return Path(initdb).resolve().parent
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return debian[-1].parent if debian else needs.missing("PostgreSQL's initdb is not installed")


def _memory_folder():
    """Each test's database is hundreds of files, which a disk is slow to make and to delete."""
    folder = Path("/dev/shm")
    return folder if folder.is_dir() and shutil.disk_usage(folder).free > 6e9 else None


class Postgres:
    def __init__(self, durable=False):
        self._programs = _postgres_programs()
        self._durable = durable
        self._folder = Path(
            tempfile.mkdtemp(prefix="leafwise-postgres-", dir=None if durable else _memory_folder())
        )
        # PostgreSQL refuses to run as root.
        self._as = {"user": "nobody"} if os.geteuid() == 0 else {}
        if self._as:
            shutil.chown(self._folder, "nobody")
        self.port = free_port()
        options = ["-A", "trust", "-U", "leafwise", "-E", "UTF8", "--locale=C", "--no-sync"]
        subprocess.run(
            [self._programs / "initdb", "-D", self._folder, *options],
            check=True,
            capture_output=True,
            cwd="/",
            **self._as,
        )
        self.start()

    def start(self):
        options = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self.process = subprocess.Popen(
            [self._programs / "postgres", "-D", self._folder, *options]
            + ([] if self._durable else ["-F"]),
            stderr=subprocess.DEVNULL,
            cwd="/",
            **self._as,
        )
        eventually(self._answers, what="PostgreSQL's start")

    def _answers(self):
        try:
            psycopg.connect(self.url("postgres")).close()
        except psycopg.OperationalError:
            return False
        return True

    def url(self, database):
        return f"postgresql://leafwise@127.0.0.1:{self.port}/{database}"

    def new_database(self, options=""):
        name = f"test_{secrets.token_hex(6)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def stop(self, how=signal.SIGINT):
        self.process.send_signal(how)
        self.process.wait(60)

    def close(self):
        self.stop(signal.SIGQUIT)
        shutil.rmtree(self._folder, ignore_errors=True)


class Redis:
    def __init__(self, *options):
        self._program, self._options = needs.program("redis-server"), options
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        self.process = subprocess.Popen(
            [self._program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
            + [str(option) for option in self._options],
            stdout=subprocess.DEVNULL,
            cwd=tempfile.gettempdir(),
        )
        eventually(self._answers, what="Redis's start")

    def _answers(self):
        try:
            with redis.Redis.from_url(self.url) as client:
                return client.ping()
        except redis.ConnectionError:
            return False

    def flush(self):
        with redis.Redis.from_url(self.url) as client:
            client.flushall()

    def close(self):
        self.process.kill()
        self.process.wait()


class S3:
    """SeaweedFS, on loopback and with its telemetry off."""

    def __init__(self):
        self._program = needs.program("weed")
        self._folder = Path(tempfile.mkdtemp(prefix="leafwise-s3-"))
        names = [f"{part}.port{kind}" for part in _WEED_PARTS for kind in ("", ".grpc")]
        self._ports = dict(zip(names, free_ports(len(names)), strict=True))
        self.endpoint = f"http://127.0.0.1:{self._ports['s3.port']}"
        key, secret = secrets.token_hex(8), secrets.token_hex(16)
        # Everything is explicit, so that boto3 looks for nothing and asks no other address.
        self.env = {
            "AWS_ACCESS_KEY_ID": key,
            "AWS_SECRET_ACCESS_KEY": secret,
            "AWS_SESSION_TOKEN": "",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "no_proxy": "127.0.0.1",
        }
        identity = {
            "name": "leafwise",
            "credentials": [{"accessKey": key, "secretKey": secret}],
            "actions": ["Admin", "Read", "Write", "List"],
        }
        (self._folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        self.process = subprocess.Popen(
            [
                self._program,
                "server",
                "-s3",
                "-ip=127.0.0.1",
                "-ip.bind=127.0.0.1",
                "-master.telemetry=false",
                "-master.raftHashicorp",
                "-master.raftBootstrap",
                "-master.electionTimeout=500ms",
                "-master.volumeSizeLimitMB=200",
                "-volume.max=20",
                "-volume.minFreeSpace=0.01",
                "-s3.port.iceberg=0",
                f"-dir={self._folder}",
                f"-s3.config={self._folder / 's3.json'}",
                f"-s3.localSocket={self._folder / 's3.sock'}",
                f"-filer.localSocket={self._folder / 'filer.sock'}",
                *(f"-{name}={port}" for name, port in self._ports.items()),
            ],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=self._folder,
            env={"HOME": str(self._folder), "TMPDIR": str(self._folder)},
        )
        try:
            with mock.patch.dict(os.environ, self.env):
                self._wait_for_bucket(key, secret)
        except BaseException:
            self.close()
            raise

    def _wait_for_bucket(self, key, secret):
        config = botocore.config.Config(retries={"total_max_attempts": 1})
        session = boto3.session.Session(key, secret, region_name="us-east-1")
        client = session.client("s3", endpoint_url=self.endpoint, config=config)

        def takes_a_file():
            assert self.process.poll() is None, "SeaweedFS ended"
            with suppress(botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
                with suppress(botocore.exceptions.ClientError):
                    client.create_bucket(Bucket="leaves")
                return client.put_object(Bucket="leaves", Key="ready", Body=b"yes")

        with closing(client):
            eventually(takes_a_file, 180, "SeaweedFS's start")

    def new_store(self, bucket="leaves"):
        return f"s3://{bucket}/{secrets.token_hex(6)}?endpoint={self.endpoint}&region=us-east-1"

    def close(self):
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)
