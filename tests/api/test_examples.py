"""The examples of the docs, and what real clients send, against `leafwise serve`."""

import json
import re
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from leafwise.imaging.drawing import SHAPES
from tests.support import needs
from tests.support.client import names
from tests.support.leaves import NAMES, files, photo
from tests.support.servers import eventually
from tests.support.stack import LEAFWISE, Stack

DOCS = Path(__file__).parents[2] / "docs"
PALMATE = NAMES["palmate"]  # the shape that `leafwise sample` draws


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.M | re.S)


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    needs.program("curl")
    no_weights = tmp_path_factory.mktemp("weights")
    folder = tmp_path_factory.mktemp("examples")
    with closing(Stack(folder, starter=False, weights=no_weights)) as stack:
        stack.service = stack.serve()
        stack.admin = stack.client()
        stack.admin.import_set(files(dict.fromkeys(["palmate", *SHAPES[:3]]), range(2, 5)))
        stack.env |= {
            "LEAFWISE_URL": stack.origin,
            "PATH": f"{LEAFWISE.parent}:{stack.env['PATH']}",
            "no_proxy": "127.0.0.1",
        }
        (folder / "p.jpg").write_bytes(photo("palmate", 50))
        yield stack


def run(stack, *command, **env):
    done = subprocess.run(
        command, env=stack.env | env, cwd=stack.folder, capture_output=True, text=True, timeout=240
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def members(document):
    """Every path of keys in a JSON document."""
    if isinstance(document, list):
        return members(document[0]) if document else set()
    if not isinstance(document, dict):
        return set()
    return {(key, *rest) for key, value in document.items() for rest in {()} | members(value)}


def test_the_shell_examples_identify_refine_contribute_and_delete(stack):
    first, *rest = blocks("api.md", "sh")
    script = "\n".join([first, *blocks("reference/plantnet.md", "sh"), *rest])

    output = run(stack, "bash", "-e", "-o", "pipefail", "-c", script)

    replies = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
    plantnet, result, refined, contribution = replies
    assert plantnet["bestMatch"] == names(result)[0] == names(refined)[0] == PALMATE
    assert refined["id"] != result["id"]
    assert contribution["status"] == "pending"
    assert stack.admin.get(f"contributions/{contribution['id']}").json()["status"] == "withdrawn"
    shown_result, shown_error = map(
        json.loads, blocks("api.md", "json") + blocks("reference/api.md", "json")
    )
    assert {path for path in members(shown_result) if path[:1] != ("difference",)} <= members(
        result
    )
    error = stack.admin.get("species", 404, region="atlantis").json()
    assert error | {"request_id": ""} == shown_error | {"request_id": ""}


def test_the_python_examples_identify_confirm_and_list(stack):
    (stack.folder / "python").mkdir()
    (stack.folder / "python/leaf.jpg").write_bytes(photo("palmate", 51))
    script = "\n".join(["import os; os.chdir('python')", *blocks("reference/api.md", "python")])

    lines = run(
        stack, sys.executable, "-c", script, KEY=stack.admin.new_key("app").key
    ).splitlines()

    assert lines[0].endswith(PALMATE)
    assert lines[-2].startswith("pending")
    assert lines[-1] == f"{len(stack.admin.items('species'))} species"


def curl(stack, path, arguments):
    command = f"curl -sS -H 'Authorization: Bearer {stack.admin.key}' {arguments} "
    return json.loads(run(stack, "bash", "-c", f"{command} {stack.origin}/api/v1/{path}"))


@pytest.mark.parametrize(
    "arguments",
    [
        "-F photo=@p.jpg -H 'Transfer-Encoding: chunked'",
        "-F photo=@p.jpg -H 'Expect: 100-continue'",
        "-F photo=@p.jpg --http1.0",
        "-F 'photo=<p.jpg'",
        "-F 'photo=@p.jpg;filename=;type=text/plain'",
        "-F 'photo=@p.jpg;filename=../<b>ü.png;type=image/png'",
        "-F 'photo[]=@p.jpg' -F 'photo[]=@p.jpg'",
        "-F photo=@p.jpg -F photo= -F region= -F lat= -F lon= -F hint= -F lang=pt_BR",
        "-F photo=@p.jpg -F top_k=99999999999999999999999",
        """-F photo=@p.jpg -F 'hint={"rect":[0,0,1,1]};filename=blob;type=application/json'""",
    ],
)
def test_a_photo_is_taken_however_it_is_sent(stack, arguments):
    sent = curl(stack, "identifications", arguments)
    result = stack.admin.get(f"identifications/{sent['id']}", wait=25).json()
    assert names(result)[0] == PALMATE


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ("-F photo=p.jpg", "no_photo", "photo=@"),
        ("-d photo=@p.jpg", "no_photo", "multipart"),
        ("--data-binary @p.jpg", "no_photo", "multipart"),
        ("--data-binary @p.jpg -H 'Content-Type: image/jpeg'", "no_photo", "multipart"),
        ("--data-binary @p.jpg -H 'Content-Type: multipart/form-data'", "bad_request", "boundary"),
        ("-d x -H 'Content-Type: multipart/form-data; boundary=b'", "bad_request", "cut short"),
        ("-F photo=@p.jpg -F lat=nan -F lon=1e999", "invalid_request", "lat"),
        ("-F photo=@p.jpg -F top_k=many", "invalid_request", "top_k"),
        ("-F photo=@p.jpg -F hint=[]", "invalid_hint", "rect"),
        ("-F photo=@p.jpg" + " -F a=b" * 100, "request_too_large", "parts"),
    ],
    ids=lambda value: value[:40],
)
def test_a_mistaken_upload_is_told_its_mistake(stack, arguments, code, words):
    problem = curl(stack, "identifications", arguments)
    assert problem["code"] == code
    assert words in problem["detail"]


@pytest.mark.parametrize(
    "arguments",
    [
        """-d '{"role": "app", "name": "<b>\\"é\\" & co"}'""",
        """-d '\ufeff{"role": "app", "name": "<b>\\"é\\" & co"}' -H 'Content-Type: text/plain'""",
        """-d '{"role": "app", "name": "<b>\\"é\\" & co"}' -H 'Transfer-Encoding: chunked'""",
        """-d role=app --data-urlencode 'name=<b>"é" & co'""",
        """-F role=app --form-string 'name=<b>"é" & co'""",
    ],
)
def test_json_is_taken_under_any_type_and_as_a_form(stack, arguments):
    assert curl(stack, "keys", arguments)["name"] == '<b>"é" & co'


def test_a_key_in_a_query_reaches_no_log(stack):
    key = stack.admin.new_key("app").key
    for line in (
        f"GET /v2/species?api-key={key} HTTP/1.1",
        f"GET /v2/nowhere?api-key={key} HTTP/1.1",
        f"GET /v2/species?api-key={key}&prefix=Acer rubrum HTTP/1.1",
        f"GET /v2/species?api-key={key}",
        f"GET /v2/languages?api-key={key} HTTP/1.1",
    ):
        with socket.create_connection(("127.0.0.1", stack.port), 30) as connection:
            connection.sendall(f"{line}\r\nHost: localhost\r\nConnection: close\r\n\r\n".encode())
            assert connection.recv(100).startswith(b"HTTP/1.")

    eventually(lambda: "/v2/languages" in stack.service.log.read_text(), 30, "the last log line")
    log = stack.service.log.read_text()
    assert "Invalid" in log  # gunicorn quotes a request line that it cannot read
    assert key not in log
