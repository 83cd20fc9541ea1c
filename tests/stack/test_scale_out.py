"""From an embedded install to PostgreSQL, S3 and workers that share no folder."""

from contextlib import closing

from leafwise.imaging.drawing import SHAPES
from leafwise.settings import Settings
from leafwise_db.backup import saving
from tests.support import leaves
from tests.support.client import Client
from tests.support.local import Local
from tests.support.servers import S3, eventually
from tests.support.stack import log_lines


def ranking(result):
    return [(each["species"]["id"], round(each["score"], 4)) for each in result["results"]]


def test_a_moved_install_answers_as_before_from_workers_that_share_no_folder(
    make_stack, postgres, redis_server, tmp_path
):
    photos = [leaves.photo(shape, 30) for shape in SHAPES[:3]]
    with closing(Local(Settings(home=tmp_path / "old", starter=False, weights=tmp_path))) as old:
        old.admin.import_set(leaves.files())
        before = [old.admin.identify(photo) for photo in photos]
        with (tmp_path / "backup.tar").open("wb") as file:
            saving.write(old.state, file)

    with closing(S3()) as s3:
        shared = {
            "database_url": postgres.new_database(),
            "broker_url": redis_server.url,
            "storage_url": s3.new_store(),
            "weights": tmp_path,
        }
        front, *machines = (make_stack(**shared, cache=tmp_path / str(n)) for n in range(3))
        for stack in (front, *machines):
            stack.env |= s3.env
        front.run("restore", tmp_path / "backup.tar")
        workers = [machine.worker() for machine in machines]
        front.api()
        admin = Client(front.origin, old.admin.key)

        kept = admin.get(f"identifications/{before[0]['id']}").json()
        assert ranking(kept) == ranking(before[0])
        for link in (kept["photos"][0]["url"], kept["results"][0]["similar"][0]["thumbnail_url"]):
            assert admin.get(link).headers["Content-Type"].startswith("image/")

        def both_have_answered():
            replies = [admin.send("identifications", photo) for photo in photos]
            assert [ranking(admin.follow(reply)) for reply in replies] == list(map(ranking, before))
            return all("Ran identify" in worker.log.read_text() for worker in workers)

        eventually(both_have_answered, 180)

        assert admin.import_set(leaves.files(SHAPES[3:4]), name="more")["imported"] == 3
        reply = admin.send(
            "identifications", leaves.photo(SHAPES[3]), headers={"X-Request-ID": "a"}
        )
        result = admin.follow(reply)
        assert result["results"][0]["species"]["scientific_name"] == leaves.NAMES[SHAPES[3]]
        for processes in (front.processes, workers):
            eventually(
                lambda p=processes: "a" in {n["request_id"] for e in p for n in log_lines(e)}
            )

        files = front.json("backup", tmp_path / "from-s3.tar")["files"]
        admin.delete(f"identifications/{result['id']}")
        assert front.json("backup", tmp_path / "without-it.tar")["files"] == files - 1
        assert not any((stack.folder / "home").exists() for stack in (front, *machines))
