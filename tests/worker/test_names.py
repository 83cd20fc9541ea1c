"""Which species answer by name, and how their vectors follow every change. No network runs here."""

import numpy as np
import pytest

from leafwise.models.catalogue import DEFAULT
from leafwise_db.jobs import queues
from leafwise_db.library import regions, species
from leafwise_worker.jobs import learn_names
from leafwise_worker.runtime import runner
from tests.support.leaves import photo


@pytest.fixture
def encoded(monkeypatch):
    """The names that have been given to the text network, which is faked."""
    texts = []

    class Encoder:
        def __init__(self, model, settings):
            self.width = model.names.width

        def encode(self, batch):
            texts.extend(batch)
            return np.random.default_rng(len(texts)).normal(size=(len(batch), self.width))

    monkeypatch.setattr(learn_names, "NameEncoder", Encoder)
    return texts


@pytest.fixture
def local(make_local, tmp_path):
    return make_local(model=DEFAULT.id, starter=True, weights=tmp_path)


def by_name(local, region=None):
    """The names of a region's own species that answer by name, and the size of its backdrop."""
    with local.state.read() as tx:
        region_id = regions.resolve(tx, region)
    names = local.context.searchers.get(region_id).index.references.names
    with local.state.read() as tx:
        own = [species.get(tx, each) for each in names.species[~names.backdrop].tolist()]
    return sorted(each.scientific_name for each in own), int(names.backdrop.sum())


def checklist(admin, *names, **fields):
    files = {"checklist": ("list.csv", "\n".join(["scientific_name", *names]))}
    return admin.post(
        "checklists", files=files, data=fields | {"accept": "Folium"}, expect=200
    ).json()


def test_the_starter_is_the_backdrop_of_what_is_listed_or_photographed_there(local, encoded):
    admin, (own, starter) = local.admin, by_name(local)
    assert (own, admin.items("jobs"), starter > 500) == ([], [], True)
    assert "library" not in admin.get("/readyz").json()["missing"]

    admin.create_region("north", species=["Tilia cordata"])
    checklist(admin, "Fagus sylvatica")
    admin.import_set({"Acer rubrum/a.jpg": photo()}, region="north")

    assert by_name(local) == (["Fagus sylvatica"], starter - 1)
    assert by_name(local, "north") == (
        ["Acer rubrum", "Fagus sylvatica", "Tilia cordata"],
        starter - 3,
    )
    assert encoded == [], "The starter's vectors ship with it."

    admin.delete(f"leaf-sets/{admin.items('leaf-sets')[0]['id']}")
    assert by_name(local) == (["Fagus sylvatica"], 0)


def test_a_bare_genus_answers_only_where_none_of_its_species_does(local, encoded):
    register = "tree_id,species\n1,Quercus sp.\n2,Tilia\n3,Tilia cordata\n"
    local.admin.post("trees/imports", files={"register": ("trees.csv", register)}, expect=200)
    local.admin.create_region("north", species=["Quercus robur"])
    local.work()

    assert by_name(local)[0] == ["Quercus", "Tilia cordata"]
    assert by_name(local, "north")[0] == ["Quercus robur", "Tilia cordata"]


def test_a_new_or_changed_name_is_computed_once_by_a_job(local, encoded):
    admin = local.admin
    many = [f"Folium l{a}{b}um" for a in "abcdefghij" for b in "klmnopq"]
    assert checklist(admin, *many, dry_run=True)["job"] is None
    job = checklist(admin, *many)["job"]
    assert (by_name(local)[0], encoded) == ([], [])

    local.work()

    assert admin.get(f"jobs/{job}").json()["report"] == {"names": 70}
    assert by_name(local)[0] == many
    path = f"species/{admin.items('species', q=many[0])[0]['id']}"
    for change in ({"scientific_name": "Folium aliud"}, {"common_names": {"en": ["Odd tree"]}}):
        admin.request("PATCH", path, 200, json=change)
        local.work()
    admin.request("PATCH", path, 200, json={"family": "Foliaceae"})
    checklist(admin, *many[1:])
    local.work()
    assert len(encoded) == len(set(encoded)) == 72
    assert by_name(local)[0] == ["Folium aliud", *many[1:]]


def test_without_the_weights_it_says_so_and_catches_up_once_they_are_there(local, request):
    error = local.admin.identify(photo())["error"]
    assert error["code"] == "weights_missing" and "by its name" in error["detail"]
    job = checklist(local.admin, "Folium novum")["job"]
    local.work()
    assert "weights are missing" in local.admin.get(f"jobs/{job}").json()["error"]["detail"]

    request.getfixturevalue("encoded")
    learn_names.queue_if_lacking(local.state)
    local.work()

    assert by_name(local)[0] == ["Folium novum"]
    learn_names.queue_if_lacking(local.state)
    assert not runner.run_next(local.context, queues.BATCH)


def test_a_model_that_knows_no_names_queues_nothing_and_says_what_it_needs(make_local, tmp_path):
    admin = make_local(starter=True, weights=tmp_path).admin
    assert checklist(admin, "Folium novum")["job"] is None
    assert "only by their photos" in admin.identify(photo())["error"]["detail"]
