"""Packs: the runtime's tarball, and using one as a native app does."""

import hashlib
import json
import subprocess

import numpy as np

from leafwise.imaging import read_photo
from leafwise.models.networks.session import open_session
from leafwise.pack import web_runtime
from leafwise.settings import Settings
from tests.support import needs


def runtime_tarball():
    """Fetched by npm, once, into the cache."""
    folder = Settings().cache / "npm"
    tarball = folder / f"onnxruntime-web-{web_runtime.VERSION}.tgz"
    if not tarball.exists():
        folder.mkdir(parents=True, exist_ok=True)
        command = [needs.program("npm"), "pack", f"onnxruntime-web@{web_runtime.VERSION}"]
        if subprocess.run(command, cwd=folder, capture_output=True, timeout=300).returncode:
            needs.missing("npm could not fetch onnxruntime-web")
    return tarball


def runtime_settings():
    return Settings(onnxruntime_web=runtime_tarball())


def turn_on(admin, region="global"):
    job = admin.follow(admin.post(f"packs/{region}"))
    assert job["status"] == "done", job["error"]
    return job["report"]


def download(client, folder, region="global"):
    """Brings a folder up to date. Returns the names of the files that it had to fetch."""
    folder.mkdir(exist_ok=True)
    fetched = []
    for file in client.get(f"packs/{region}").json()["files"]:
        path = folder / file["name"]
        if not path.exists() or hashlib.sha256(path.read_bytes()).hexdigest() != file["sha256"]:
            path.write_bytes(client.get(file["url"]).content)
            assert hashlib.sha256(path.read_bytes()).hexdigest() == file["sha256"]
            fetched.append(file["name"])
    return fetched


class NativeApp:
    def __init__(self, folder):
        self.session = open_session(folder / "model.onnx")
        self.species = json.loads((folder / "species.json").read_bytes())
        self.about = json.loads((folder / "pack.json").read_bytes())

    def ask(self, photo):
        """The scores by name, best first, and the closeness."""
        image = photo if isinstance(photo, np.ndarray) else read_photo(photo).rgb
        scores, closeness = self.session.run(["scores", "closeness"], {"image": image})
        named = zip(
            (each["scientific_name"] for each in self.species), scores.tolist(), strict=True
        )
        return dict(sorted(named, key=lambda pair: -pair[1])), closeness.item()

    def top(self, photo):
        return next(iter(self.ask(photo)[0]))
