"""The main job on real photos, through real processes."""

import json
import os
import pty
import re
import signal
import subprocess
from contextlib import closing

from sqlalchemy import select

from leafwise.settings import Settings
from leafwise_db.schema.tables import Identification
from leafwise_db.state import State
from tests.support import needs
from tests.support.client import Client, names
from tests.support.servers import eventually

TULIP_TREE = "Liriodendron tulipifera"


def tulip_tree_photo(data):
    return min((data / "leafsnap-field-800" / TULIP_TREE).iterdir())


def shell(command):
    needs.program("curl")
    done = subprocess.run(command, shell=True, capture_output=True, text=True, check=True)
    return json.loads(done.stdout)


def assert_stored(settings, result):
    with closing(State(settings)) as state, state.read() as tx:
        row = tx.scalars(select(Identification).filter_by(id=result["id"])).unique().one()
        assert row.result["results"][0]["species"] == result["results"][0]["species"]["id"]
        assert row.photos[0].outline == result["photos"][0]["outline"] != []


def test_serve_prints_curl_lines_that_identify_a_leaf(make_stack, data, standard):
    stack = make_stack(model=standard)
    service = stack.serve()
    eventually(lambda: "wait=25" in service.log.read_text())
    send, poll = re.findall(r"^  (curl .*)$", service.log.read_text(), re.MULTILINE)
    key = stack.run(*re.search(r"KEY=\$\(leafwise (.*)\)", service.log.read_text())[1].split())
    key = key.stdout.strip()
    send, poll = (f"KEY={key}; {line}" for line in (send, poll))

    def identify(command):
        poll_it = poll.replace("/ID?", f"/{shell(command)['id']}?")
        return eventually(lambda: (reply := shell(poll_it))["status"] == "done" and reply)

    assert [each["known_by"] for each in identify(send)["results"]] == ["name"] * 5
    result = identify(re.sub(r"-F \S+", f"-F 'photo=@{tulip_tree_photo(data)}'", send))
    assert TULIP_TREE in names(result)
    assert not result["outline_only"]
    assert_stored(Settings(home=stack.folder / "home"), result)

    service.send_signal(signal.SIGTERM)
    assert service.wait(60) == 0
    again = stack.serve()
    eventually(lambda: "is running" in again.log.read_text())
    assert "lw_" not in service.log.read_text() + again.log.read_text()
    assert names(Client(stack.origin, key).get(f"identifications/{result['id']}").json())


def test_the_first_start_shows_its_keys_to_a_terminal(make_stack, tmp_path):
    stack, shown = make_stack(weights=tmp_path, starter=False), ""
    reader, writer = pty.openpty()
    with os.fdopen(reader) as terminal:
        service = stack.start("serve", "--port", stack.port, "--workers", 1, stdout=writer)
        os.close(writer)
        stack.listening(service)
        while "wait=25" not in shown:
            shown += terminal.readline()
        for pattern, role in ((r"/admin#key=(\w+)", "admin"), (r"/#key=(\w+)", "app")):
            key = re.search(pattern, shown)[1]
            assert Client(stack.origin, key).get("me").json()["role"] == role
    assert "lw_" not in service.log.read_text()


def test_two_celery_workers_answer_as_the_command_does(
    make_stack, postgres, redis_server, data, weights
):
    database_url = postgres.new_database()
    stack = make_stack(database_url=database_url, broker_url=redis_server.url)
    stack.run("migrate")
    workers = [stack.worker(), stack.worker()]
    stack.api()
    admin = stack.client()
    eventually(lambda: len(admin.get("workers").json()["workers"]) == 2, 180)
    assert list(admin.get("/readyz").json()["missing"]) == ["library"]

    lab = sorted((data / "leafsnap-lab").iterdir())[::9]
    leaves = {f"{f.name}/{p.name}": p.read_bytes() for f in lab for p in sorted(f.iterdir())[:2]}
    assert admin.import_set(leaves)["imported"] > 30
    assert admin.get("/readyz").json() == {"status": "ready", "missing": {}}
    assert_stored(Settings(database_url=database_url), admin.identify(next(iter(leaves.values()))))
    photos = [min(folder.iterdir()) for folder in sorted((data / "leafsnap-field").iterdir())[::8]]
    replies = [admin.send("identifications", photo.read_bytes()) for photo in photos]
    over_http = [names(admin.follow(reply)) for reply in replies]
    assert len(over_http) >= 20
    assert over_http == [names(each) for each in stack.json("identify", *photos)]
    assert all("Ran identify" in worker.log.read_text() for worker in workers)
    request_id = replies[0].headers["X-Request-ID"]
    assert any(request_id in worker.log.read_text() for worker in workers)
