import io

from PIL import Image

from leafwise.imaging.drawing import SHAPES
from tests.support.client import names
from tests.support.leaves import NAMES, blank_page, files, photo

KNOWN, NEW = SHAPES[0], SHAPES[4]


def review(admin, contribution, decision="accept", expect=200, **fields):
    path = f"contributions/{contribution['id']}/review"
    return admin.post(path, json={"decision": decision, **fields}, expect=expect).json()


def test_an_apps_contribution_waits_for_review_and_can_bring_a_new_species(stocked):
    phone = stocked.admin.new_key("app", "phone-1")
    sent = phone.contribute(photo(NEW, 1), "quercus_novus", credit="A walker", licence="CC0")
    assert (sent["status"], sent["species"]) == ("pending", None)
    assert "Quercus novus" not in names(phone.identify(photo(NEW, 2)))
    assert phone.items("species", q="novus") == []

    assert review(stocked.admin, sent)["status"] == "accepted"

    result = phone.identify(photo(NEW, 2))
    assert names(result)[0] == "Quercus novus"
    assert result["results"][0]["similar"][0]["credit"] == "A walker"
    assert result["index_version"] == 1


def test_a_trusted_contribution_is_accepted_unless_it_looks_wrong(stocked):
    stocked.admin.import_set(files(seeds=range(3, 6)))
    botanist = stocked.admin.new_key("contributor")
    smaller = io.BytesIO()
    original = Image.open(io.BytesIO(photo(KNOWN, 0)))
    original.resize((original.width * 9 // 10, original.height * 9 // 10)).save(smaller, "JPEG")

    def outcome(content, name):
        sent = botanist.contribute(content, name)
        return sent["status"], [concern["code"] for concern in sent["concerns"]]

    assert outcome(photo(KNOWN, 30), NAMES[KNOWN]) == ("accepted", [])
    assert outcome(photo(KNOWN, 31), NAMES[SHAPES[2]]) == ("pending", ["disagreement"])
    assert "near_miss" in outcome(photo(KNOWN, 32), NAMES[KNOWN] + "m")[1]
    assert outcome(smaller.getvalue(), NAMES[KNOWN]) == ("pending", ["near_duplicate"])
    assert outcome(photo(KNOWN, 0), NAMES[KNOWN])[0] == "rejected"
    assert outcome(blank_page(), NAMES[KNOWN])[0] == "rejected"
    assert outcome(photo(KNOWN, 33)[:3000], NAMES[KNOWN])[0] == "rejected"
    assert len(stocked.stored("contributions")) == 4 * 3


def test_an_admin_relabels_or_rejects(stocked):
    phone = stocked.admin.new_key("app", "phone-1")
    first, second = (phone.contribute(photo(KNOWN, seed), "Wrong name") for seed in (30, 31))

    relabelled = review(stocked.admin, first, species=NAMES[KNOWN])
    review(stocked.admin, second, "reject", reason="Out of focus")

    assert relabelled["species"]["scientific_name"] == NAMES[KNOWN]
    rejected = phone.get(f"contributions/{second['id']}").json()
    assert (rejected["status"], rejected["reason"]) == ("rejected", "Out of focus")
    assert review(stocked.admin, second, expect=409)["code"] == "not_pending"
    assert stocked.admin.items("contributions", status="pending") == []


def test_a_confirmed_identification_is_one_contribution_that_outlives_it(stocked):
    phone = stocked.admin.new_key("app", "phone-1")
    result = phone.identify(photo(KNOWN, 30), photo(KNOWN, 31))
    path = f"identifications/{result['id']}"
    choice = {"species": result["results"][0]["species"]["id"], "licence": "CC0"}

    reply = phone.post(f"{path}/confirm", json=choice)
    assert phone.post(f"{path}/confirm", json=choice).json()["id"] == reply.json()["id"]
    phone.post(f"{path}/confirm", json={"species": "Acer rubrum"}, expect=409)
    phone.delete(path)

    contribution = phone.follow(reply)
    assert (contribution["status"], len(contribution["photos"])) == ("pending", 2)


def test_withdrawing_all_from_one_sender_leaves_the_others(stocked):
    one = stocked.admin.new_key("app", "phone-1")
    other = one.with_key(one.key, "phone-2")
    sent = [one.contribute(photo(NEW, seed), NAMES[NEW]) for seed in (1, 2)]
    kept = other.contribute(photo(KNOWN, 30), NAMES[KNOWN])
    sender = review(stocked.admin, sent[0])["sender"]
    unchecked = one.send("contributions", photo(NEW, 3), species=NAMES[NEW])

    one.with_key(one.key).delete("contributions", expect=403)
    assert stocked.admin.delete("contributions", 200, sender=sender).json() == {"withdrawn": 3}

    assert NAMES[NEW] not in names(one.identify(photo(NEW, 4)))
    assert one.follow(unchecked)["status"] == "withdrawn"
    assert {path.split("/")[1] for path in stocked.stored("contributions")} == {kept["id"]}


def test_a_photo_that_showed_no_plant_cannot_be_confirmed(stocked):
    path = f"identifications/{stocked.admin.identify(blank_page())['id']}/confirm"
    refused = stocked.admin.post(path, json={"species": NAMES[KNOWN]}, expect=409)
    assert refused.json()["code"] == "no_leaf"
    assert stocked.admin.items("contributions") == []
