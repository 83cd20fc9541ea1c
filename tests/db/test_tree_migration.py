"""Release 0.3 had observations with a tree id, and no trees."""

from contextlib import closing

from leafwise.settings import Settings
from leafwise_db.backup import table_copies
from leafwise_db.schema import migrate
from leafwise_db.schema.columns import now
from leafwise_db.state import State
from tests.support.local import Local
from tests.support.survey import patch

NAMES = {1: "Acer platanoides", 2: "Acer platanoides 'Globosum'", 3: "Tilia cordata"}


def observation(n, tree_id, species_id, status, lat=49.8):
    results = [{"species": 1, "score": 0.99}, {"species": 3, "score": 0.01}]
    return {
        **dict.fromkeys(
            ("id", "idempotency_key", "request_digest", "identification_id"), f"{n:032}"
        ),
        **dict.fromkeys(("sender", "notes", "credit", "given_key"), ""),
        **{"region_id": 1, "lat": lat, "lon": 9.9, "tree_id": tree_id, "status": status},
        **{"observed_at": now().replace(2020 + n, 5, 1, 23), "utc_offset_minutes": 120},
        **{"licence": "CC0 1.0", "photos": [], "is_chosen": True, "stays_sensitive": False},
        **{"given_name": NAMES[species_id], "given_species_id": species_id, "doubt": 1000},
        "confirmed_species_id": species_id if status == "confirmed" else None,
        "answer": {"verdict": "confident", "top_k": 5, "results": results},
        "created_at": now(),
    }


def test_observations_with_a_tree_id_become_visits(tmp_path, database_url):
    settings = Settings(home=tmp_path, weights=tmp_path, starter=False, database_url=database_url)
    rows = [
        observation(0, "42", 2, "confirmed"),
        observation(1, "42", 1, "confirmed"),
        observation(2, "42", 3, "unconfirmed", lat=49.82),
        observation(3, "43", 3, "unconfirmed"),
        observation(4, "44", 3, "rejected"),
        observation(5, "", 3, "confirmed"),
    ]
    with closing(State(settings)) as state:
        with migrate.alone(state) as tx:
            migrate.apply(tx, "0020")
            tables = table_copies.reflect(tx, ["species", "species_names", "observations"])
            blank = dict.fromkeys(("authorship", "family", "names_source", "search_text"), "")
            blank |= {"synonyms": [], "common_names": {}, "outside_ids": {}, "listed": False}
            for id_, name in NAMES.items():
                named = {"id": id_, "scientific_name": name, "genus": name.split()[0]}
                tx.execute(tables["species"].insert().values(named | blank))
                key = name.lower().replace("'", "")
                tx.execute(tables["species_names"].insert().values(key=key, species_id=id_))
            tx.execute(tables["observations"].insert(), rows)
        migrate.upgrade(state)

    with closing(Local(settings)) as local:
        admin, fields = local.admin, ("tree_id", "scientific_name", "last_visit", "photo_check")
        trees = admin.items("trees")
        assert [tuple(map(each.get, fields)) for each in trees] == [
            ("42", NAMES[2], "2022-05-02", "agrees"),
            ("43", NAMES[3], "2023-05-02", "contradicts"),
        ]
        visits = admin.get(f"trees/{trees[0]['id']}").json()["visits"]
        assert len(visits) == 3 and visits[0]["concerns"][0]["code"] == "far_from_tree"
        assert admin.items("observations", order="doubtful")[-1]["id"] == rows[0]["id"]

        patch(admin, rows[0], status="unconfirmed")
        admin.delete(f"observations/{rows[3]['id']}")
        assert [each["scientific_name"] for each in admin.items("trees")] == [NAMES[1]]
