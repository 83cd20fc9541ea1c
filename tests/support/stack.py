"""Leafwise as real processes, started with the commands that an operator would use."""

import contextlib
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import requests
from prometheus_client.parser import text_string_to_metric_families

from tests.support.client import Client
from tests.support.rigged import COMMAND as RIGGED
from tests.support.servers import eventually, free_port

LEAFWISE = Path(sys.executable).with_name("leafwise")


def log_lines(process):
    """A process's log records. Each line must be JSON, but for what it prints to the operator."""
    lines = process.log.read_text().split("\n")[:-1]
    printed = ("", "worker: Warm shutdown (MainProcess)")
    return [json.loads(line) for line in lines if line not in printed]


def metric(client, name, **labels):
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


class Stack:
    """Settings are keyword arguments, such as `database_url=...` or `starter=False`."""

    def __init__(self, folder, program=LEAFWISE, **settings):
        self.folder, self.program, self.port = Path(folder), program, free_port()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.origin = f"http://127.0.0.1:{self.port}"
        settings = {"home": self.folder / "home", **settings}
        self.env = os.environ | {f"LEAFWISE_{k.upper()}": str(v) for k, v in settings.items()}
        self.settings = settings
        self.processes = []

    def run(self, *args, check=True):
        done = subprocess.run(
            [self.program, *map(str, args)],
            env=self.env,
            cwd=self.folder,
            capture_output=True,
            text=True,
        )
        assert not check or done.returncode == 0, done.stderr
        return done

    def json(self, *args):
        return json.loads(self.run(*args, "--json").stdout)

    def start(self, *args, rigged=False, stdout=None):
        """A process in a group of its own, with its output in `process.log`."""
        command = RIGGED if rigged else [self.program]
        log = self.folder / f"{args[0]}-{len(self.processes)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [*command, *map(str, args)],
                env=self.env,
                cwd=self.folder,
                stdout=stdout or output,
                stderr=output,
                start_new_session=True,
            )
        process.log = log
        self.processes.append(process)
        return process

    def serve(self, workers=1, rigged=False):
        options = ("--port", self.port, "--workers", workers)
        return self.listening(self.start("serve", *options, rigged=rigged))

    def api(self):
        return self.listening(self.start("api", "--port", self.port))

    def worker(self, concurrency=1, rigged=False):
        return self.start("worker", "--concurrency", concurrency, rigged=rigged)

    def listening(self, process):
        def healthy():
            assert process.poll() is None, process.log.read_text()
            with contextlib.suppress(requests.ConnectionError):
                return Client(self.origin).get("/healthz").ok

        eventually(healthy, 180, "the service's start")
        return process

    def client(self, role="admin"):
        return Client(self.origin, self.run("keys", "create", "--role", role).stdout.strip())

    def kill(self, process):
        """SIGKILL a process that this stack started, with all its children."""
        if not getattr(process, "killed", False):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        process.killed = True
        process.wait()

    def close(self):
        while self.processes:
            self.kill(self.processes.pop())
