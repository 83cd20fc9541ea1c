import numpy as np
import pytest
from safetensors.numpy import load
from scipy.special import erf, softmax

from leafwise.drawing import draw_leaf
from leafwise.models.dinov2_graph import build_network, trained_positions
from leafwise.models.embedder import Embedder
from leafwise.models.weights import read_weights
from leafwise.settings import Settings

SIDE = 4
EVERY_PATCH = np.ones((SIDE, SIDE), bool)


@pytest.fixture(scope="module")
def tensors(weights):
    return load(read_weights(Settings(), download=True))


def picture(shape="lobed"):
    return np.ascontiguousarray(draw_leaf(shape, 0, 160)[0][30:86, 50:106])


def plain_tokens(tensors, picture, positions):
    """The network as its paper states it, with nothing folded or fused."""

    def linear(x, name):
        return x @ tensors[f"{name}.weight"].T + tensors[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-6)
        return x * tensors[f"{name}.weight"] + tensors[f"{name}.bias"]

    pixels = (picture / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    name = "embeddings.patch_embeddings.projection"
    x = np.einsum(
        "ayBxc,ocyx->aBo", pixels.reshape(SIDE, 14, SIDE, 14, 3), tensors[f"{name}.weight"]
    )
    x = (x + tensors[f"{name}.bias"] + positions).reshape(-1, 384)
    first = tensors["embeddings.cls_token"][0] + tensors["embeddings.position_embeddings"][0, :1]
    x = np.vstack([first, x])
    for name in (f"encoder.layer.{layer}" for layer in range(12)):
        normed = norm(x, f"{name}.norm1")
        query, key, value = (
            linear(normed, f"{name}.attention.attention.{part}").reshape(-1, 6, 64).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        attended = (softmax(query @ key.swapaxes(1, 2) / 8, axis=2) @ value).swapaxes(0, 1)
        attended = linear(attended.reshape(-1, 384), f"{name}.attention.output.dense")
        x = x + attended * tensors[f"{name}.layer_scale1.lambda1"]
        hidden = linear(norm(x, f"{name}.norm2"), f"{name}.mlp.fc1")
        hidden = linear(hidden * (1 + erf(hidden / 2**0.5)) / 2, f"{name}.mlp.fc2")
        x = x + hidden * tensors[f"{name}.layer_scale2.lambda1"]
    return norm(x, "layernorm")


def test_the_graph_computes_what_the_plain_network_does(tensors, embedder):
    exact = Embedder(build_network(tensors, [12], quantised=False), trained_positions(tensors))
    expected = plain_tokens(tensors, picture(), exact.positions(SIDE))

    np.testing.assert_allclose(exact.tokens(picture(), EVERY_PATCH, [12])[0], expected, atol=5e-3)
    quantised = embedder.tokens(picture(), EVERY_PATCH, [12])[0]
    assert np.corrcoef(quantised.ravel(), expected.ravel())[0, 1] > 0.97


def test_tokens_do_not_depend_on_earlier_pictures_or_on_hidden_patches(embedder):
    shown = np.tri(SIDE, dtype=bool)
    first = embedder.tokens(picture(), shown, [12])[0]
    embedder.tokens(picture("fan"), EVERY_PATCH, [12])
    altered = picture()
    altered[:14, 14:] = 0

    assert first.shape == (1 + shown.sum(), 384)
    assert (embedder.tokens(altered, shown, [12])[0] == first).all()
