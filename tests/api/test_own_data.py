"""What one person can do with their own data: list it, mend it, take it along and delete it."""

import io
import json
import uuid
import zipfile
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import pytest
from sqlalchemy import select, update

from leafwise.imaging.drawing import SHAPES
from leafwise_db.jobs import sweeper
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Chore, Contribution, Identification, Job
from leafwise_db.submissions import identifications
from tests.support import world
from tests.support.client import names
from tests.support.leaves import NAMES, photo
from tests.support.scans import scan

WHOLE = {"rect": [0.05, 0.05, 0.9, 0.9]}
OTHER = NAMES[SHAPES[2]]


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with world.outline_service(tmp_path_factory.mktemp("own")) as local:
        yield local


@pytest.fixture
def phone(service):
    return service.admin.new_key("app", uuid.uuid4().hex)


def refine(client, result, hint=WHOLE):
    return client.follow(client.post(f"identifications/{result['id']}/refine", json={"hint": hint}))


def confirm(client, result, species=world.SPECIES, **terms):
    path = f"identifications/{result['id']}/confirm"
    return client.follow(client.post(path, json={"species": species, **terms}))


def review(service, sent, decision):
    path = f"contributions/{sent['id']}/review"
    return service.admin.post(path, json={"decision": decision}, expect=200).json()


def same_phone(phone, other):
    return other.with_key(other.key, phone.headers["Leafwise-Client"])


def files_of(service, *results):
    return [path for path in service.stored() if any(each["id"] in path for each in results)]


def test_history_follows_corrections_reviews_and_new_names(service, phone):
    first = phone.identify(photo(SHAPES[1], 60), headers={"Idempotency-Key": "first"})
    refined = refine(phone, first)
    sent = confirm(phone, refined, OTHER, credit="A walker")
    review(service, sent, "reject")
    best = first["results"][0]["species"]
    service.admin.request(
        "PATCH", f"species/{best['id']}", 200, json={"scientific_name": "Folium novum"}
    )

    page = phone.get("identifications", limit=1).json()
    last = phone.get("identifications", limit=1, cursor=page["next_cursor"]).json()
    [newer], [older] = page["items"], last["items"]

    assert (newer["id"], older["id"], last["next_cursor"]) == (refined["id"], first["id"], None)
    assert newer["refines"] == newer["original"] == first["id"]
    assert newer["correction"]["species"]["scientific_name"] == OTHER
    assert (newer["contribution"]["status"], sent["identification"]) == ("rejected", newer["id"])
    assert (names(older)[0], older["idempotency_key"]) == ("Folium novum", "first")
    assert older["correction"] is older["contribution"] is None
    assert phone.with_key(phone.key, uuid.uuid4().hex).items("identifications") == []


def test_without_a_client_id_there_is_no_history_export_or_erasure(service, phone):
    for client in (phone.with_key(phone.key), service.admin):
        replies = [client.get(f"me/{path}", 403) for path in ("data", "export", "link")]
        replies += [client.get("identifications", 403), client.delete("me", 403)]
        assert {reply.json()["code"] for reply in replies} == {"client_id_needed"}


def test_an_upload_is_deleted_by_its_key_whether_it_has_come_or_is_still_to(service, phone):
    arrived = phone.identify(world.LEAF, headers={"Idempotency-Key": "lost"})
    refined = refine(phone, arrived)
    family = [arrived, refined, refine(phone, refined)]
    neighbour = phone.with_key(phone.key, uuid.uuid4().hex)
    theirs = neighbour.identify(world.LEAF, headers={"Idempotency-Key": "lost"})
    stored = service.stored()

    for key in ("lost", "late"):
        phone.delete("identifications", idempotency_key=key)
        late = phone.send(
            "identifications", world.LEAF, headers={"Idempotency-Key": key}, expect=409
        )
        assert late.json()["code"] == "upload_deleted"

    assert phone.items("identifications") == files_of(service, *family) == []
    assert set(service.stored()) < set(stored)
    phone.get(family[-1]["photos"][0]["url"], 404)
    assert neighbour.get(theirs["photos"][0]["url"]).headers["Cache-Control"] == "no-store"
    neighbour.identify(world.LEAF, headers={"Idempotency-Key": "late"})


def test_a_refinement_that_is_under_way_does_not_outlive_its_original(service, phone, monkeypatch):
    first, read = phone.identify(world.LEAF), identifications.stored_photos
    before = set(service.stored())

    def read_then_lose(state, identification):
        photos = read(state, identification)
        phone.delete(f"identifications/{first['id']}")
        return photos

    monkeypatch.setattr(identifications, "stored_photos", read_then_lose)
    phone.post(f"identifications/{first['id']}/refine", json={"hint": WHOLE}, expect=404)

    assert phone.items("identifications") == []
    assert set(service.stored()) < before


def test_people_keep_their_data_when_a_key_is_revoked_and_replaced(service, phone):
    kept, doomed = (phone.identify(world.LEAF, headers={"Idempotency-Key": key}) for key in "ab")
    sent = phone.contribute(photo(SHAPES[0], 61), world.SPECIES)
    numbered = phone.with_key(phone.key, "42")
    numbered.send("identifications", world.LEAF)
    successor = same_phone(phone, service.admin.new_key("app"))

    # While both keys are in use they stay apart, and no reply passes for a deletion.
    for path in (f"identifications/{kept['id']}", f"contributions/{sent['id']}"):
        assert successor.delete(path, 404).json()["code"] == "other_key"
    successor.delete("identifications", idempotency_key="b")
    assert files_of(service, doomed) == []
    assert successor.get("me/data").json()["under_other_keys"] == 2

    service.admin.delete(f"keys/{phone.get('me').json()['id']}")

    phone.get("identifications", 401)
    assert [each["id"] for each in successor.items("identifications")] == [kept["id"]]
    assert [each["id"] for each in successor.items("contributions")] == [sent["id"]]
    assert same_phone(numbered, successor).items("identifications") == []
    successor.delete(f"contributions/{sent['id']}")
    successor.delete(f"identifications/{kept['id']}")
    assert files_of(service, kept, sent) == []


def test_a_link_carries_an_identity_to_a_second_phone(phone):
    result = phone.identify(world.LEAF)
    made = phone.get("me/link", address="https://example.org/leaves/").json()
    fields = parse_qs(urlsplit(made["link"]).fragment)

    second = phone.with_key(*fields["key"], *fields["client"])

    assert made["link"].startswith("https://example.org/leaves/#key=")
    assert made["qr_code"].startswith("data:image/svg+xml")
    assert [each["id"] for each in second.items("identifications")] == [result["id"]]


def test_confirming_again_changes_the_terms_or_says_that_it_did_not(service, phone):
    result = phone.identify(photo(SHAPES[0], 62))
    path, label = f"identifications/{result['id']}/confirm", {"species": world.SPECIES}
    phone.post(path, json=label | {"credit": "Before the check"}, expect=202)
    sent = confirm(phone, result, credit="Second", licence="CC0")
    review(service, sent, "accept")

    def shown():
        leaves = service.admin.items("specimens")
        return [(it["credit"], it["licence"]) for it in leaves if it["contribution"] == sent["id"]]

    assert shown() == [("Second", "CC0")]
    refused = phone.post(path, json={"species": OTHER, "credit": "Third"}, expect=409).json()
    assert "nothing was changed" in refused["detail"]
    assert confirm(phone, result, licence="CC0")["status"] == "accepted"
    assert shown() == [("", "CC0")]
    changed = confirm(phone, result, credit="Not yet reviewed", licence="CC BY 4.0")
    assert (changed["id"], changed["status"], shown()) == (sent["id"], "pending", [])
    picture = review(service, sent, "accept")["photos"][0]["thumbnail_url"]
    assert shown() == [("Not yet reviewed", "CC BY 4.0")]

    assert phone.get(picture).headers["Cache-Control"] == "no-store"
    phone.delete(f"contributions/{sent['id']}")
    phone.get(picture, 404)
    assert phone.items("identifications")[0]["correction"] is None


def test_each_leaf_of_one_photo_can_be_contributed_once(service, phone):
    page = io.BytesIO()
    scan().save(page, "JPEG")
    largest = phone.identify(page.getvalue())
    second = refine(phone, largest, {"rect": [0.62, 0.06, 0.25, 0.52]})
    again = refine(phone, largest, {"rect": [0.6, 0.04, 0.3, 0.56]})

    sent = [confirm(phone, each) for each in (largest, second, again)]

    assert [each["status"] for each in sent] == ["pending", "pending", "rejected"]
    assert "duplicate" in sent[2]["reason"]
    review(service, sent[0], "reject")
    assert review(service, sent[0], "undo")["status"] == "pending"


def test_what_has_had_its_time_is_emptied(service, phone):
    request = {"hint": json.dumps(WHOLE), "headers": {"Idempotency-Key": "old"}}
    result = phone.identify(photo(SHAPES[0], 63), lat=49.79, lon=9.96, **request)
    sent = confirm(phone, result, credit="Never reviewed")
    waiting = phone.contribute(photo(SHAPES[0], 64), world.SPECIES)
    assert result["photos"][0]["leaves"] and sent["review_by"]
    with service.state.write() as tx:
        long_ago = now() - timedelta(days=31)
        tx.execute(update(Identification).filter_by(id=result["id"]).values(created_at=long_ago))
        tx.execute(update(Contribution).filter_by(id=sent["id"]).values(review_by=long_ago))
        tx.execute(update(Chore).values(due_at=long_ago))

    sweeper.tidy(service.state)

    [entry] = phone.items("identifications")
    assert (entry["expired"], names(entry)) == (True, names(result))
    assert [entry["photos"][0][name] for name in ("outline", "leaves", "url")] == [[], [], None]
    assert (entry["contribution"]["status"], entry["contribution"]["credit"]) == ("rejected", "")
    assert phone.get(f"contributions/{waiting['id']}").json()["status"] == "pending"
    assert files_of(service, result, sent) == []
    with service.state.read() as tx:
        row = tx.get_one(Identification, result["id"])
        assert {row.lat, row.lon, row.photos[0].hint, row.job.request_digest} == {None}
        assert tx.scalar(select(Job.payload).filter_by(id=sent["id"])) == {}
    repeated = phone.send("identifications", photo(SHAPES[0], 63), lat=49.79, lon=9.96, **request)
    assert repeated.json()["id"] == result["id"]


def test_an_export_of_more_than_a_page_holds_every_record(service, phone):
    sent = {phone.send("identifications", world.LEAF).json()["id"] for _ in range(51)}

    archive = zipfile.ZipFile(io.BytesIO(phone.get("me/export").content))
    phone.delete("me")

    records = [name for name in archive.namelist() if name.endswith("record.json")]
    assert {json.loads(archive.read(name))["id"] for name in records} == sent


def test_the_export_holds_ones_own_data_and_nobody_elses(service, phone):
    result = phone.identify(photo(SHAPES[0], 65), lat=49.79, lon=9.96)
    refine(phone, result)
    confirm(phone, result, credit="<b>Me</b> & co", licence="CC0")
    sighting = {"identification": result["id"], "lat": 49.7912, "lon": 9.96, "notes": "Hollow"}
    phone.post("observations", json=sighting, expect=201)

    reply = phone.get("me/export")

    assert "attachment" in reply.headers["Content-Disposition"]
    with zipfile.ZipFile(io.BytesIO(reply.content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    page = members.pop("index.html").decode()
    assert all(name in page for name in members)
    assert "&lt;b&gt;Me&lt;/b&gt; &amp; co" in page
    records = [json.loads(data) for name, data in members.items() if name.endswith(".json")]
    refined, first, contribution, observation = records
    assert sighting.items() <= observation.items()
    assert (first["id"], first["lat"], names(first)) == (result["id"], 49.8, names(result))
    assert refined["photos"][0]["hint"]["rect"] == WHOLE["rect"]
    assert (contribution["licence"], contribution["locality"]) == ("CC0", world.POSITION)
    photos = [data for name, data in members.items() if "photo-" in name]
    assert len(photos) == 4
    assert phone.get(result["photos"][0]["url"]).content in photos
    assert not any(word in reply.content for word in (b"Drawn by Leafwise", b"signature="))
