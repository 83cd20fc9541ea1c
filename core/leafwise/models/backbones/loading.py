"""From a backbone to a network that runs."""

from leafwise.models.backbones.dinov2 import load_dinov2
from leafwise.models.backbones.onnx_encoder import OnnxEmbedder
from leafwise.models.backbones.specs import Backbone, Dinov2, Embedder
from leafwise.settings import Settings


def load_embedder(backbone: Backbone, settings: Settings, *, download: bool = True) -> Embedder:
    """Fetches the weights and builds the graph first, if the cache lacks them.

    Raises UnavailableError (`weights_missing`). With `download=False` it stays off the network.
    """
    if isinstance(backbone, Dinov2):
        return load_dinov2(backbone, settings, download=download)
    return OnnxEmbedder(backbone)
