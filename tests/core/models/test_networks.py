import logging
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from leafwise.imaging.drawing import draw_leaf
from leafwise.models.catalogue import DEFAULT, SMALL
from leafwise.models.lookup import find_model
from leafwise.models.networks.checkpoints import Checkpoint
from leafwise.models.networks.loading import build, load_embedder
from leafwise.models.networks.session import on_all_cores
from leafwise.models.networks.towers import ImageTower, TextTower
from leafwise.models.networks.weights import checked_file
from leafwise.settings import Settings
from tests.support.stand_ins import TINY, agreement, file_in, on_stand_in

SIDE = 4
EVERY_PATCH = np.ones((SIDE, SIDE), bool)


def picture(shape="lobed"):
    return np.ascontiguousarray(draw_leaf(shape, 0, 160)[0][30:86, 50:106])


def cosine(first, second):
    return first @ second / np.linalg.norm(first) / np.linalg.norm(second)


@pytest.mark.parametrize(
    "name", ["transformers", "transformers-registers", "timm", "timm-registers"]
)
def test_the_graph_gives_the_tokens_of_the_library_that_saved_the_checkpoint(name, tmp_path):
    with np.load(TINY / "tokens.npz") as recorded:
        shown, expected = recorded["picture"], recorded[name]
    tower = find_model(str(TINY / name), Settings()).backbone
    exact = ImageTower(build(tmp_path, Checkpoint(tower.weights), tower, "float32"), packed=False)

    tokens = exact.embed(shown, np.ones((3, 5), bool))

    np.testing.assert_allclose(tokens.picture, expected[0], atol=1e-4)
    np.testing.assert_allclose(tokens.last, expected[-15:], atol=1e-4)
    alone = exact.embed(shown, np.ones((3, 5), bool), tokens=False).picture
    np.testing.assert_allclose(alone, expected[0], atol=1e-4)


@pytest.mark.parametrize(("precision", "least"), [("float32", 0.99999), ("scaled", 0.99)])
def test_both_towers_of_siglip_give_the_vectors_of_transformers(tmp_path, precision, least):
    folder = TINY / "siglip"
    with np.load(folder / "vectors.npz") as stored:
        recorded = dict(stored)
    built = {}
    for name, full in {"image": DEFAULT.names.image, "text": DEFAULT.names.species.tower}.items():
        tower = replace(full, width=16, heads=2, patch=4)
        checkpoint = Checkpoint(folder / "model.safetensors", tower.prefix)
        built[name] = build(tmp_path / name, checkpoint, tower, precision)

    seeing = ImageTower(built["image"], packed=False)
    image = seeing.embed(recorded["picture"], np.ones((3, 3), bool)).picture
    text = TextTower(built["text"], checkpoint, folder / "tokenizer.json", "<pad>", lean=True)

    assert cosine(image, recorded["image"]) > least
    assert cosine(text.embed("A photo of Quercus"), recorded["text"]) > least
    assert cosine(text.embed("a photo of " * 20), recorded["long_text"]) > least


@pytest.mark.parametrize("name", ["bioclip-2", "plantclef-2024"])
def test_a_plant_model_gives_the_vectors_of_its_own_library_from_photo_and_text(name, tmp_path):
    settings = Settings(cache=tmp_path / "cache", weights=tmp_path)
    model = on_stand_in(find_model(name, settings), TINY / name, precision="float32")
    for each in model.downloads:
        (tmp_path / each.file).symlink_to(file_in(TINY / name, each.file))

    for cosines in agreement(model, TINY / name, settings).values():
        is_same = np.eye(len(cosines), dtype=bool)
        assert cosines[is_same].min() > 0.999 > cosines[~is_same].max()


def test_a_checkpoint_that_int8_would_ruin_is_built_so_that_it_survives(weights, tmp_path, caplog):
    """One huge activation in the last block, as DINOv2-base has, which the next layer ignores."""
    tensors = load_file(checked_file(SMALL.backbone.weights, Settings(), download=True))
    early = {k: v for k, v in tensors.items() if ".layer." not in k or int(k.split(".")[2]) < 3}
    early["encoder.layer.2.mlp.fc1.bias"][0] = 1e5
    early["encoder.layer.2.mlp.fc2.weight"][:, 0] = 0
    early["encoder.layer.2.layer_scale2.lambda1"] *= 100
    save_file(early, tmp_path / "model.safetensors")
    settings = Settings(cache=tmp_path / "cache")
    tower = find_model(str(tmp_path), settings).backbone

    with caplog.at_level(logging.INFO):
        networks = [load_embedder(tower, settings)]
    for precision in ("int8", "float32"):
        built = build(tmp_path / precision, Checkpoint(tower.weights), tower, precision)
        networks.append(ImageTower(built, packed=False))

    checked, naive, exact = (each.embed(picture(), EVERY_PATCH).picture for each in networks)
    assert cosine(naive, exact) < 0.9 and "as int8 agrees" in caplog.text
    assert cosine(checked, exact) > 0.97 and "runs in float32" not in caplog.text


def test_a_picture_that_is_spread_over_the_cores_gives_the_same_tokens(embedder):
    alone = embedder.embed(picture(), EVERY_PATCH)
    with on_all_cores():
        np.testing.assert_allclose(
            embedder.embed(picture(), EVERY_PATCH).last, alone.last, atol=1e-4
        )


def test_tokens_do_not_depend_on_earlier_pictures_or_on_hidden_patches(embedder):
    shown = np.tri(SIDE, dtype=bool)
    first = embedder.embed(picture(), shown).last
    embedder.embed(picture("fan"), EVERY_PATCH)
    altered = picture()
    altered[:14, 14:] = 0

    assert first.shape == (shown.sum(), 384)
    assert (embedder.embed(altered, shown).last == first).all()


def test_running_a_network_leaves_no_telemetry_in_the_home_folder(tmp_path):
    (home := tmp_path / "home").mkdir()
    kept = {name: value for name, value in os.environ.items() if name in ("PATH", "PYTHONPATH")}
    program = """
import sys
from leafwise.models.networks.loading import load_embedder
from leafwise.models.lookup import find_model
from leafwise.settings import Settings
load_embedder(find_model(sys.argv[1], Settings()).backbone, Settings())
"""
    environment = kept | {"HOME": str(home), "LEAFWISE_CACHE": str(tmp_path / "cache")}
    subprocess.run([sys.executable, "-c", program, TINY / "timm"], env=environment, check=True)
    assert list(home.rglob("*")) == []
