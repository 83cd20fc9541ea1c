"""Throwaway PostgreSQL and Redis servers on free loopback ports."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg
import redis

from tests.support import needs


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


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


class Postgres:
    def __init__(self, durable=False):
        self._programs = _postgres_programs()
        self._durable = durable
        self._folder = Path(tempfile.mkdtemp(prefix="leafwise-postgres-"))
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

    def new_database(self):
        name = f"test_{secrets.token_hex(6)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def stop(self, how=signal.SIGINT):
        self.process.send_signal(how)
        self.process.wait(60)

    def close(self):
        self.stop(signal.SIGQUIT)
        shutil.rmtree(self._folder, ignore_errors=True)


class Redis:
    def __init__(self):
        self._program = needs.program("redis-server")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        self.process = subprocess.Popen(
            [self._program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""],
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
