import numpy as np
import pytest
from safetensors.numpy import save_file

import leafwise
from leafwise.errors import InputError, UnavailableError
from leafwise.models.catalogue import CATALOGUE, id_of
from leafwise.models.lookup import find_model, stored_model
from leafwise.settings import Settings
from tests.support.encoders import write_encoder
from tests.support.leaves import NAMES, files, photo, write_folder


@pytest.mark.parametrize("model", CATALOGUE, ids=lambda model: model.id)
def test_a_catalogued_model_is_found_by_its_id_and_by_what_an_index_calls_it(model):
    assert find_model(model.id, Settings()) is stored_model(model.version, Settings()) is model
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


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(InputError, match="standard, large, dinov2-small, dinov2-base"):
        find_model("dinov2-tiny", Settings())
