import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

import leafwise
from leafwise.errors import InputError, UnavailableError
from leafwise.imaging import Photo
from leafwise.index.vectors import unit
from leafwise.models.catalogue import CATALOGUE, id_of, knows_names
from leafwise.models.describer import load_describer
from leafwise.models.lookup import find_model, stored_model
from leafwise.models.networks.loading import load_text_tower
from leafwise.models.own_folders import files_of
from leafwise.models.starter import shipped_vectors
from leafwise.settings import Settings
from tests.support.encoders import write_encoder
from tests.support.hub import serving_hub
from tests.support.leaves import NAMES, files, photo, write_folder
from tests.support.stand_ins import TINY, agreement


@pytest.mark.parametrize("model", CATALOGUE, ids=lambda model: model.id)
def test_a_catalogued_model_is_found_by_its_id_and_by_what_an_index_calls_it(model):
    found = find_model(model.id, Settings())
    assert found == stored_model(model.version, Settings()) and found.version == model.version
    assert id_of(model.version) == model.id


def test_an_encoder_serves_evaluation_and_the_python_api(tmp_path, monkeypatch):
    folder = write_encoder(tmp_path / "encoder")
    write_folder(tmp_path / "leaves", files(seeds=range(4)))
    report = leafwise.evaluate(tmp_path / "leaves", protocol="half", seeds=1, model=folder)
    assert report["top1"] == 1 and report["model_version"].startswith(folder)

    monkeypatch.setenv("LEAFWISE_MODEL", folder)
    recogniser = leafwise.Recogniser.fit(tmp_path / "leaves")
    assert recogniser.index.model.backbone.width == 3 * 8 * 8
    assert recogniser.identify(photo("lobed", 9)).results[0].species == NAMES["lobed"]


def test_a_model_whose_files_changed_does_not_pass_for_the_old_one(tmp_path):
    old = find_model(write_encoder(tmp_path), Settings())
    assert stored_model(old.version, Settings()) == old
    write_encoder(tmp_path, mean=[0, 0, 0])
    with pytest.raises(UnavailableError, match="files have changed"):
        stored_model(old.version, Settings())


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda folder: None, r"holds 0 files named \*.safetensors"),
        (lambda folder: (folder / "a.safetensors").write_text("<html>"), "not a safetensors file"),
        (lambda folder: save_file({"w": np.ones(2)}, folder / "a.safetensors"), "not a DINOv2"),
        (lambda folder: write_encoder(folder, size=64), "does not run on one float32 NCHW"),
        (lambda folder: write_encoder(folder, output="cells?"), "does not run"),
        (lambda folder: write_encoder(folder, std=[0, 1, 1]), "std.0: Input should be greater"),
        (lambda folder: write_encoder(folder, sise=32), "sise: Extra inputs"),
    ],
)
def test_a_folder_that_is_no_model_says_why(tmp_path, make, words):
    make(tmp_path)
    with pytest.raises(InputError, match=words):
        find_model(str(tmp_path), Settings())


def copy_of(name, folder):
    return Path(shutil.copytree(TINY / name, folder / name))


def test_a_siglip_folder_learns_from_photos_and_knows_names(tmp_path):
    folder, settings = copy_of("siglip", tmp_path), Settings(cache=tmp_path / "cache")
    with pytest.raises(InputError, match="not a DINOv2"):
        find_model(str(folder), settings)
    heads = {"num_attention_heads": 2}
    config = {"model_type": "siglip", "vision_config": heads, "text_config": heads}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer_config.json").write_text('{"pad_token": "<pad>"}')
    with np.load(folder / "vectors.npz") as stored:
        recorded = dict(stored)

    model = find_model(str(folder), settings)

    photo = Photo(recorded["picture"], None, 12, 12)
    seen = load_describer(model, settings).look(photo, organ="bark", specimen=True).description
    text = load_text_tower(model.names.species, settings).embed("a photo of quercus")
    assert unit(seen.vector[model.layout.names].astype(float)) @ recorded["image"] > 0.99
    assert unit(text) @ recorded["text"] > 0.99
    assert knows_names(model.version) and len(shipped_vectors(model)) == 600


def test_an_open_clip_repository_is_read_as_the_catalogue_reads_bioclip(tmp_path, monkeypatch):
    files = {each.name: each.read_bytes() for each in (TINY / "bioclip-2").iterdir()}
    settings = Settings(cache=tmp_path)
    with serving_hub(monkeypatch, files | {"model.safetensors": b"the same again"}):
        model = find_model("someone/clip", settings)

    for cosines in agreement(model, TINY / "bioclip-2", settings).values():
        assert np.diag(cosines).min() > 0.98
    assert stored_model(model.version, settings) == model
    wanted = ["open_clip_config.json", "open_clip_model.safetensors", "tokenizer.json"]
    assert [each.name for each in files_of(model)] == wanted
    assert not list(tmp_path.rglob("model.safetensors"))


def test_an_open_clip_folder_that_cannot_be_built_says_why(tmp_path):
    folder = copy_of("bioclip-2", tmp_path)
    (folder / "tokenizer.json").unlink()
    with pytest.raises(InputError, match=r"holds no tokenizer\.json"):
        find_model(str(folder), Settings())
    config = json.loads((path := folder / "open_clip_config.json").read_text())
    config["model_cfg"]["vision_cfg"]["pool_type"] = "avg"
    path.write_text(json.dumps(config))
    with pytest.raises(InputError, match=r"vision_cfg\.pool_type: Extra inputs"):
        find_model(str(folder), Settings())


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(InputError, match="standard, large, dinov2-small, dinov2-base"):
        find_model("dinov2-tiny", Settings())
