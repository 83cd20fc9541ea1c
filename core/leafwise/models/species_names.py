"""From what a species is called to a vector that a photo can be compared with."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from leafwise.arrays import Floats
from leafwise.models.catalogue import Model
from leafwise.models.descriptor import Vectors
from leafwise.models.networks.specs import NamesNetwork
from leafwise.models.starter import shipped, shipped_vectors
from leafwise.settings import Settings

if TYPE_CHECKING:
    from leafwise.models.networks.towers import TextTower

# A species' vector is the mean of these. Of ten that were tried, the bare name does best alone.
PROMPTS = ("{scientific}", "{scientific} tree", "leaves of {scientific}", "{english}")
_SEPARATOR = "\t"


def name_text(scientific: str, english: str | None) -> str:
    """All that a species' vector depends on."""
    return _SEPARATOR.join(" ".join(name.lower().split()) for name in (scientific, english or ""))


def starter_text(network: NamesNetwork, scientific: str) -> str:
    """The text of a species that has no English name, unless the starter gives it one."""
    plain = name_text(scientific, None)
    return next((text for text in shipped(network).texts if text.startswith(plain)), plain)


class NameEncoder:
    """The text network is loaded on first need: the starter's vectors ship with the package."""

    def __init__(self, model: Model, settings: Settings, *, download: bool = True) -> None:
        self._model, self._settings, self._download = model, settings, download
        self._shipped = shipped_vectors(model)

    @cached_property
    def _tower(self) -> "TextTower":
        from leafwise.models.networks.loading import load_text_tower

        assert self._model.names is not None
        return load_text_tower(self._model.names, self._settings, download=self._download)

    def encode(self, texts: Sequence[str]) -> Vectors:
        """A row for each `name_text`. Raises UnavailableError (`weights_missing`)."""
        rows = [
            self._shipped[text] if text in self._shipped else species_vector(self._tower, text)
            for text in texts
        ]
        return np.array(rows, np.float16).reshape(len(texts), self._model.layout.names_width)


def species_vector(tower: "TextTower", text: str) -> Floats:
    scientific, _, english = text.partition(_SEPARATOR)
    prompts = [
        each.format(scientific=scientific, english=english or scientific) for each in PROMPTS
    ]
    vectors = {prompt: _unit(tower.embed(prompt)) for prompt in set(prompts)}
    return _unit(np.sum([vectors[prompt] for prompt in prompts], axis=0))


def _unit(vector: Floats) -> Floats:
    return np.asarray(vector / np.linalg.norm(vector))
