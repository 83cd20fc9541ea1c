"""Slips in review can be mended, and none adds a species unnoticed."""

from datetime import timedelta

import pytest
from sqlalchemy import select, update

from leafwise.imaging.drawing import SHAPES
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Contribution, Job, Specimen
from leafwise_db.submissions import contributions
from tests.api.test_contributions import review
from tests.support.client import names
from tests.support.leaves import NAMES, photo

KNOWN, OTHER, NEW = SHAPES[0], SHAPES[1], SHAPES[4]


@pytest.fixture
def phone(stocked):
    return stocked.admin.new_key("app", "phone-1")


def read(client, contribution):
    return client.get(f"contributions/{contribution['id']}").json()


def test_an_acceptance_and_a_rejection_are_undone(stocked, phone):
    admin, query = stocked.admin, photo(NEW, 2)
    sent = phone.contribute(photo(NEW, 1), NAMES[NEW], credit="A walker")
    review(admin, sent)
    stocked.refit()

    undone = review(admin, sent, "undo")
    assert (undone["status"], undone["species"], undone["reviewer"]) == ("pending", None, None)
    assert NAMES[NEW] not in names(phone.identify(query))
    assert admin.items("species", q=NAMES[NEW]) == []

    review(admin, sent)
    assert review(admin, sent, "reject")["kept_until"]
    assert NAMES[NEW] not in names(phone.identify(query))
    assert review(admin, sent, "undo")["kept_until"] is None
    review(admin, sent)
    [best, *_] = phone.identify(query)["results"]
    assert best["species"]["scientific_name"] == NAMES[NEW]
    assert best["similar"][0]["credit"] == "A walker"
    phone.get(best["similar"][0]["photo_url"])


def test_rejected_photos_block_nothing_and_go_after_some_days_or_at_their_senders_wish(
    stocked, phone
):
    admin = stocked.admin
    old, fresh = (phone.contribute(photo(KNOWN, seed), NAMES[KNOWN]) for seed in (30, 31))
    for each in (old, fresh):
        review(admin, each, "reject")
    assert admin.import_set({f"{NAMES[KNOWN]}/a.jpg": photo(KNOWN, 30)})["imported"] == 1
    assert "come in again" in review(admin, old, "undo", 409)["detail"]

    with stocked.state.write() as tx:
        assert contributions.delete_expired(tx) == 0
        past = now() - timedelta(seconds=1)
        tx.execute(update(Contribution).filter_by(id=old["id"]).values(kept_until=past))
        assert contributions.delete_expired(tx) == 1

    assert {path.split("/")[1] for path in stocked.stored("contributions")} == {fresh["id"]}
    assert (read(phone, old)["status"], read(phone, old)["photos"]) == ("rejected", [])
    review(admin, old, "undo", 409)
    assert phone.delete("contributions", 200).json() == {"withdrawn": 1}
    assert stocked.stored("contributions") == []
    with stocked.state.read() as tx:
        left = tx.scalars(select(Specimen).where(Specimen.contribution_id.is_not(None)))
        assert {(each.state, each.digest, each.folder) for each in left} == {
            ("withdrawn", "", None)
        }


def test_a_stale_decision_is_told_who_decided(stocked, phone):
    created = stocked.admin.post("keys", json={"role": "admin", "name": "Front desk"}).json()
    first, second = stocked.admin.with_key(created["key"]), stocked.admin
    sent = phone.contribute(photo(KNOWN, 30), NAMES[KNOWN])
    review(first, sent, seen="pending")

    for stale in (
        {"decision": "reject"},
        {"decision": "reject", "seen": "pending"},
        {"species": NAMES[OTHER]},
    ):
        refusal = review(second, sent, expect=409, **stale)
        assert f"accepted as {NAMES[KNOWN]} by Front desk" in refusal["detail"]

    assert review(first, sent, seen="pending")["reviewer"] == "Front desk"  # a retry
    assert read(phone, sent)["reviewer"] is None
    assert review(second, sent, "reject", seen="accepted")["status"] == "rejected"


def test_a_new_species_is_refused_with_its_near_misses_until_it_is_meant(stocked, phone):
    admin, slip = stocked.admin, NAMES[KNOWN][:-3]
    sent = phone.contribute(photo(KNOWN, 30), "hardy rubber tree")
    specimen = f"specimens/{admin.items('specimens')[0]['id']}"
    before = admin.items("species")

    assert review(admin, sent, expect=409, new_species=False)["code"] == "new_species"
    change = {"species": slip, "new_species": False}
    assert NAMES[KNOWN] in review(admin, sent, expect=409, **change)["detail"]
    assert NAMES[KNOWN] in admin.request("PATCH", specimen, 409, json=change).json()["detail"]
    phone.send("contributions", photo(KNOWN, 31), species="???", expect=422)
    review(admin, sent, expect=422, species="???")
    found = phone.get("species/lookup", name=slip).json()
    assert (found["species"], found["near_misses"][0]["scientific_name"]) == (None, NAMES[KNOWN])
    assert admin.items("species") == before

    review(admin, sent, species="Eucommia ulmoides", new_species=True)
    assert phone.get("species/lookup", name="eucommia_ulmoides").json()["species"]


def test_relabelling_a_specimen_relabels_its_contribution(stocked, phone):
    admin = stocked.admin
    sent = phone.follow(
        phone.send("contributions", photo(KNOWN, 30), photo(KNOWN, 31), species=NAMES[OTHER])
    )
    review(admin, sent)

    def leaves():
        return [each for each in admin.items("specimens") if each["contribution"]]

    admin.request("PATCH", f"specimens/{leaves()[0]['id']}", 200, json={"species": NAMES[KNOWN]})

    labelled = [read(phone, sent), *leaves()]
    assert [each["species"]["scientific_name"] for each in labelled] == [NAMES[KNOWN]] * 3


def test_a_hint_stays_with_its_specimen_and_is_queued(stocked):
    admin, rect = stocked.admin, [0.1, 0.1, 0.5, 0.5]
    specimen = admin.items("specimens")[0]
    path = f"specimens/{specimen['id']}/refine"
    assert admin.post(path, json={"hint": {"rect": [0, 0, 9, 9]}}).json()["code"] == "invalid_hint"

    job = admin.post(path, json={"hint": {"rect": rect}}, expect=202).json()

    with stocked.state.read() as tx:
        assert tx.get(Specimen, specimen["id"]).hint["rect"] == rect
        assert tx.get(Job, job["id"]).payload["specimens"] == [specimen["id"]]
    link = admin.get(f"specimens/{specimen['id']}").json()["mask_url"]
    assert link != specimen["mask_url"]
    admin.get(link)


def test_those_without_a_client_id_are_not_withdrawn_as_one_sender(stocked, phone):
    admin, nameless = stocked.admin, phone.with_key(phone.key)
    for seed in (30, 31):
        nameless.contribute(photo(KNOWN, seed), NAMES[KNOWN])
    phone.contribute(photo(KNOWN, 32), NAMES[KNOWN])
    first, _, named = admin.items("contributions")
    assert (first["anonymous"], named["anonymous"]) == (True, False)

    refusal = admin.delete("contributions", 409, sender=first["sender"]).json()

    assert refusal["code"] == "anonymous_sender"
    assert len(admin.items("contributions", sender=first["sender"], status="pending")) == 2
    meant = {"sender": first["sender"], "key_id": first["key_id"]}
    assert admin.delete("contributions", 200, **meant).json() == {"withdrawn": 2}
