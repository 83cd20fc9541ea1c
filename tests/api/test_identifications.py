import io
import json
import threading
from datetime import timedelta

from PIL import Image
from sqlalchemy import update

from leafwise.imaging.drawing import SHAPES
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Identification
from leafwise_db.submissions import identifications
from tests.support.client import names
from tests.support.leaves import NAMES, blank_page, files, photo

LEAF = photo(SHAPES[1], 50)


def test_a_photo_is_answered_with_species_outline_and_similar_leaves(stocked):
    result = stocked.admin.identify(LEAF, top_k=99)

    assert names(result)[0] == NAMES[SHAPES[1]]
    assert len(result["results"]) == 3
    assert result["index_version"] == 1
    found = result["photos"][0]
    assert (found["width"], found["height"]) == Image.open(io.BytesIO(LEAF)).size
    assert len(found["outline"]) > 8
    similar = result["results"][0]["similar"][0]
    assert similar["credit"] == "Drawn by Leafwise"
    stranger = stocked.admin.with_key(None)
    assert stranger.get(similar["thumbnail_url"]).headers["Content-Type"] == "image/jpeg"
    assert stranger.get(similar["photo_url"] + "0", expect=403).json()["code"] == "invalid_link"


def test_features_are_stored_and_the_upload_with_its_metadata_is_not(stocked):
    exif = Image.Exif()
    exif.get_ifd(0x8825)[2] = (49.0, 47.0, 12.0)
    tagged = io.BytesIO()
    Image.open(io.BytesIO(LEAF)).save(tagged, "JPEG", exif=exif)

    result = stocked.admin.identify(tagged.getvalue(), lat=49.78667, lon=9.95321)

    assert stocked.stored("uploads") == []
    kept = stocked.admin.get(result["photos"][0]["url"]).content
    assert not Image.open(io.BytesIO(kept)).getexif()
    with stocked.state.read() as tx:
        row = tx.get(Identification, result["id"])
        assert row.photos[0].outline == result["photos"][0]["outline"] != []
        assert (row.lat, row.lon) == (49.8, 10.0)


def test_a_blank_page_has_no_leaf(stocked):
    result = stocked.admin.identify(blank_page())
    assert (result["status"], result["verdict"], result["results"]) == ("done", "no_leaf", [])


def test_an_empty_library_says_so(local):
    assert local.admin.identify(LEAF)["error"]["code"] == "empty_library"


def test_bad_requests_name_their_cause_and_leave_nothing_behind(make_local):
    local = make_local(max_photo_mb=0.2, max_request_mb=1)
    for photos, fields, status, code in [
        ([b""], {}, 422, "empty_photo"),
        ([b"just some words, at some length"], {}, 415, "not_an_image"),
        ([LEAF + bytes(300_000)], {}, 413, "photo_too_large"),
        ([LEAF + bytes(1_100_000)], {}, 413, "request_too_large"),
        ([], {"top_k": 3}, 422, "no_photo"),
        ([LEAF] * 6, {}, 422, "too_many_photos"),
        ([LEAF], {"top_k": 0}, 422, "invalid_request"),
        ([LEAF], {"lat": "nan", "lon": 3}, 422, "invalid_request"),
        ([LEAF], {"lat": 3}, 422, "incomplete_position"),
        ([LEAF], {"region": "atlantis\0"}, 404, "unknown_region"),
        ([LEAF], {"hint": "{}"}, 422, "invalid_hint"),
        ([LEAF], {"hint": '{"photo": 1, "rect": [0, 0, 1, 1]}'}, 422, "invalid_hint"),
    ]:
        reply = local.admin.send("identifications", *photos, expect=status, **fields)
        assert reply.headers["Content-Type"] == "application/problem+json"
        assert reply.json()["code"] == code
    assert local.stored() == []


def test_a_photo_cut_short_fails_its_job_and_is_deleted(stocked):
    result = stocked.admin.identify(LEAF, LEAF[: len(LEAF) // 2])

    assert (result["status"], result["error"]["code"]) == ("failed", "truncated_photo")
    assert "Photo 2 of 2" in result["error"]["detail"]
    assert stocked.stored("uploads") == stocked.stored("identifications") == []


def test_an_idempotency_key_makes_one_job_even_when_requests_race(local):
    once = {"Idempotency-Key": "abc"}
    ids = []

    def send():
        ids.append(local.admin.send("identifications", LEAF, headers=once).json()["id"])

    threads = [threading.Thread(target=send) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert len(ids) == 4
    assert local.stored("uploads") == [f"uploads/{id_}/0" for id_ in set(ids)] != []
    assert len(set(ids)) == 1
    other = local.admin.send("identifications", LEAF, top_k=2, headers=once, expect=422)
    assert other.json()["code"] == "idempotency_key_reused"
    another_phone = local.admin.with_key(local.admin.key, "phone-2")
    assert another_phone.send("identifications", LEAF, headers=once).json()["id"] != ids[0]


def test_a_poll_waits_for_the_result(stocked):
    location = stocked.admin.send("identifications", LEAF).headers["Location"]
    early = stocked.admin.get(location, wait=0.05)
    assert (early.json()["status"], early.headers["Retry-After"]) == ("queued", "1")

    worker = threading.Timer(0.3, stocked.work)
    worker.start()
    late = stocked.admin.get(location, wait=1000)
    worker.join()

    assert late.json()["status"] == "done"
    assert "Retry-After" not in late.headers


def test_a_full_queue_asks_for_a_retry(make_local):
    local = make_local(max_queued=1)
    local.admin.send("identifications", LEAF)
    refused = local.admin.send("identifications", LEAF, expect=429)
    assert (refused.json()["code"], refused.headers["Retry-After"]) == ("queue_full", "10")


def test_a_hint_picks_another_leaf_without_another_upload(stocked):
    left, right = (Image.open(io.BytesIO(photo(shape, 50))) for shape in SHAPES[:2])
    both = Image.new("RGB", (2 * left.width, left.height))
    both.paste(left)
    both.paste(right, (left.width, 0))
    encoded = io.BytesIO()
    both.save(encoded, "PNG")
    first = stocked.admin.identify(encoded.getvalue(), hint='{"rect": [0.01, 0.01, 0.48, 0.98]}')

    path = f"identifications/{first['id']}/refine"
    hint = {"rect": [0.51, 0.01, 0.48, 0.98]}
    second = stocked.admin.follow(stocked.admin.post(path, json={"hint": json.dumps(hint)}))

    assert second["id"] != first["id"]
    assert max(x for x, _ in first["photos"][0]["outline"]) < 0.5
    assert min(x for x, _ in second["photos"][0]["outline"]) > 0.5
    assert names(second)[0] == NAMES[SHAPES[1]]
    stocked.admin.post(path, json={"hint": {"rect": [2, 2, 1, 1]}}, expect=422)


def test_deleting_reaches_the_store(stocked):
    result = stocked.admin.identify(LEAF)
    queued = stocked.admin.send("identifications", LEAF).json()

    for each in (result, queued):
        stocked.admin.delete(f"identifications/{each['id']}")
        stocked.admin.get(f"identifications/{each['id']}", expect=404)

    assert stocked.stored("identifications") == stocked.stored("uploads") == []
    stocked.admin.get(result["photos"][0]["url"], expect=404)


def test_photos_expire_but_results_and_contributions_stay(stocked):
    old, recent = stocked.admin.identify(LEAF, lat=1, lon=2), stocked.admin.identify(LEAF)
    path = f"identifications/{old['id']}"
    kept = stocked.admin.follow(
        stocked.admin.post(f"{path}/confirm", json={"species": names(old)[0]})
    )

    with stocked.state.write() as tx:
        aged = update(Identification).values(created_at=now() - timedelta(days=31))
        tx.execute(aged.filter_by(id=old["id"]))
        identifications.expire(tx)

    assert stocked.stored("identifications") == [f"identifications/{recent['id']}/0"]
    assert names(stocked.admin.get(path).json()) == names(old)
    stocked.admin.get(kept["photos"][0]["photo_url"])
    refused = stocked.admin.post(
        f"{path}/refine", json={"hint": {"rect": [0, 0, 1, 1]}}, expect=409
    )
    assert refused.json()["code"] == "photo_expired"


def test_without_weights_it_answers_by_outline_and_says_so(make_local, tmp_path):
    local = make_local(weights=tmp_path)
    local.admin.import_set(files())

    result = local.admin.identify(LEAF)

    assert result["outline_only"]
    assert names(result)[0] == NAMES[SHAPES[1]]
