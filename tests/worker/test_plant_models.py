"""The models that were trained on plants, on tiny random weights from a loopback hub."""

from contextlib import ExitStack

import pytest

from leafwise.imaging.drawing import SHAPES
from leafwise.models import lookup
from leafwise.models.catalogue import SMALL
from leafwise.models.networks.weights import checked_file
from leafwise.settings import Settings
from leafwise_db.library import species
from leafwise_db.schema.tables import GLOBAL, Species
from tests.support.client import names
from tests.support.hub import serving_hub
from tests.support.leaves import NAMES, files, photo
from tests.support.stand_ins import TINY, file_in, on_stand_in


@pytest.fixture
def offer(monkeypatch):
    """Puts a model's stand-in in the catalogue and on a hub."""

    def offer(name):
        (entry,) = [each for each in lookup.CATALOGUE if each.id == name]
        model = on_stand_in(entry, TINY / name)
        monkeypatch.setattr(lookup, "CATALOGUE", (model, SMALL))
        served = {f.file: file_in(TINY / name, f.file).read_bytes() for f in model.downloads}
        return model, exits.enter_context(serving_hub(monkeypatch, served))

    with ExitStack() as exits:
        yield offer


def by_name(local):
    ids = local.context.searchers.get(GLOBAL).index.references.names.species
    with local.state.read() as tx:
        return {tx.get(Species, each).scientific_name for each in ids.tolist()}


@pytest.mark.parametrize("name", ["bioclip-2", "plantclef-2024"])
def test_a_library_moves_to_it_with_one_order(weights, make_local, offer, tmp_path, caplog, name):
    small = checked_file(SMALL.backbone.weights, Settings(), download=True).parent
    (tmp_path / small.name).symlink_to(small)
    model, hub = offer(name)
    local = make_local(cache=tmp_path)
    local.admin.import_set(files(seeds=[0, 1]))

    job = local.admin.follow(local.admin.post("reindex", json={"model": name, "force": True}))
    local.work()

    assert (job["report"]["model"], job["report"]["skipped"]) == (name, [])
    pinned = {f"/{f.repository}/resolve/{f.revision}/{f.file}" for f in model.downloads}
    assert hub.paths == pinned
    said = caplog.text.partition("Downloading")[0]
    assert ("non-commercial" in said) == (name == "plantclef-2024")
    assert len(by_name(local)) == (3 if name == "bioclip-2" else 0)
    answer = local.admin.identify(photo(SHAPES[1], 0))
    assert names(answer)[0] == NAMES[SHAPES[1]]
    assert answer["verdict"] == "uncertain" and not answer["outline_only"]


def test_a_classifier_answers_for_its_species_alone_by_any_of_their_names(
    make_local, offer, tmp_path
):
    offer("plantclef-2024")
    local = make_local(cache=tmp_path, model="plantclef-2024", starter=True)
    assert by_name(local) == set(), "Its weights have not come yet."

    assert local.context.describers.fetch() is None

    known = {"Quercus robur", "Ginkgo biloba", "Acer negundo", "Platanus × hispanica"}
    assert by_name(local) == known | {"Styphnolobium japonicum"}
    with local.state.write() as tx:
        species.ensure(tx, "Acer negundo 'Flamingo'")
        daisy = species.ensure(tx, "Chrysanthemum maximum")
        for each in (daisy, species.ensure(tx, "Acer negundo 'Flamingo'")):
            each.listed = True
    assert by_name(local) - known == {"Styphnolobium japonicum", "Acer negundo 'Flamingo'"}
    with local.state.write() as tx:
        species.add_synonym(tx, tx.get(Species, daisy.id), "Leucanthemum maximum")
    assert "Chrysanthemum maximum" in by_name(local)
    results = local.admin.identify(photo(SHAPES[1], 0))["results"]
    assert {each["known_by"] for each in results} == {"name"}
