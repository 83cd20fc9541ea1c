import logging
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from leafwise.imaging.drawing import draw_leaf
from leafwise.models.backbones.checkpoints import read_checkpoint
from leafwise.models.backbones.dinov2 import Dinov2Embedder, build, build_checked
from leafwise.models.backbones.weights import checked_weights
from leafwise.models.catalogue import DEFAULT
from leafwise.models.lookup import find_model
from leafwise.settings import Settings

CHECKPOINTS = Path(__file__).with_name("checkpoints")
SIDE = 4
EVERY_PATCH = np.ones((SIDE, SIDE), bool)


def picture(shape="lobed"):
    return np.ascontiguousarray(draw_leaf(shape, 0, 160)[0][30:86, 50:106])


def cosine(first, second):
    return first @ second / np.linalg.norm(first) / np.linalg.norm(second)


@pytest.mark.parametrize(
    "name", ["transformers", "transformers-registers", "timm", "timm-registers"]
)
def test_the_graph_gives_the_tokens_of_the_library_that_saved_the_checkpoint(name):
    with np.load(CHECKPOINTS / "tokens.npz") as recorded:
        shown, expected = recorded["picture"], recorded[name]
    backbone = find_model(str(CHECKPOINTS / name), Settings()).backbone
    exact = Dinov2Embedder(build(read_checkpoint(backbone.weights), backbone.heads, None))

    tokens = exact.embed(shown, np.ones((3, 5), bool))

    np.testing.assert_allclose(tokens.picture, expected[0], atol=1e-4)
    np.testing.assert_allclose(tokens.last, expected[-15:], atol=1e-4)


def test_a_checkpoint_that_int8_would_ruin_keeps_enough_in_float32(weights, caplog):
    """One huge activation in the last block, as DINOv2-base has, which the next layer ignores."""
    checkpoint = read_checkpoint(
        checked_weights(DEFAULT.backbone.weights, Settings(), download=True)
    )
    early = {
        name: tensor.copy()
        for name, tensor in checkpoint.tensors.items()
        if not name.startswith("blocks.") or int(name.split(".")[1]) < 3
    }
    early["blocks.2.mlp.fc1.bias"][0], early["blocks.2.mlp.fc2.weight"][:, 0] = 1e5, 0
    early["blocks.2.ls2.gamma"] *= 100
    checkpoint = replace(checkpoint, tensors=early)

    with caplog.at_level(logging.INFO):
        graphs = [build_checked(checkpoint, DEFAULT.backbone)]
    graphs += [build(checkpoint, 6, blocks) for blocks in (0, None)]

    checked, naive, exact = (
        Dinov2Embedder(g).embed(picture(), EVERY_PATCH).picture for g in graphs
    )
    assert cosine(naive, exact) < 0.9 and "0 exact blocks" in caplog.text
    assert cosine(checked, exact) > 0.97
    assert len(graphs[0]["graph"]) < len(graphs[2]["graph"]) / 2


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
from leafwise.models.backbones.loading import load_embedder
from leafwise.models.lookup import find_model
from leafwise.settings import Settings
load_embedder(find_model(sys.argv[1], Settings()).backbone, Settings())
"""
    environment = kept | {"HOME": str(home), "LEAFWISE_CACHE": str(tmp_path / "cache")}
    subprocess.run(
        [sys.executable, "-c", program, CHECKPOINTS / "timm"], env=environment, check=True
    )
    assert list(home.rglob("*")) == []
