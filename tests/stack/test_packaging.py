"""The distribution works outside the checkout."""

import re
import site
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import urljoin

import pytest

from tests.stack.test_main_job import TULIP_TREE, tulip_tree_photo
from tests.support import needs
from tests.support.client import names
from tests.support.stack import Stack

ROOT = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


def build_wheel(source, folder):
    subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, source], check=True)
    return next(folder.glob("leafwise-*.whl"))


def working_tree():
    return ROOT


def last_commit():
    needs.program("git")
    if not (ROOT / ".git").exists():
        needs.missing("this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [working_tree, last_commit])
def test_an_installed_copy_serves_and_identifies(source, tmp_path, data, standard):
    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    python = venv / "bin" / "python"
    wheel = build_wheel(source(), tmp_path)
    subprocess.run([*PIP, "--python", python, "install", *OFFLINE, wheel], check=True)
    # The dependencies are borrowed. A folder added so brings no .pth files, so no checkout either.
    packages = next(venv.glob("lib/*/site-packages"))
    assert {path.name for path in packages.iterdir() if not path.suffix} == {
        "leafwise",
        *(f"leafwise_{part}" for part in ("db", "worker", "api", "cli")),
    }
    assert (packages / "leafwise_api/web/static/app/languages/de.json").is_file()
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))

    with closing(
        Stack(tmp_path / "run", program=venv / "bin" / "leafwise", model=standard)
    ) as stack:
        stack.serve()
        app = stack.client("app")
        assert TULIP_TREE in names(app.identify(tulip_tree_photo(data).read_bytes()))
        for page in ("/", "/admin", "/docs"):
            script = re.search(r'<script[^>]* src="([^"]+)"', app.get(page).text)[1]
            app.get(urljoin(stack.origin + page, script))
