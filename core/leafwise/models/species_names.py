"""From what a species is called to a vector that a photo can be compared with."""

import logging
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from filelock import FileLock

from leafwise.arrays import Floats
from leafwise.leafsets import read_checklist
from leafwise.models.catalogue import Model
from leafwise.models.descriptor import Vectors
from leafwise.models.networks.checkpoints import Checkpoint
from leafwise.models.networks.specs import ClassifierHead, NamesNetwork, TextEncoder
from leafwise.models.networks.weights import checked_file, missing
from leafwise.models.starter import CHECKLIST, captions, shipped_vectors
from leafwise.names import name_key
from leafwise.settings import Settings

if TYPE_CHECKING:
    from leafwise.models.networks.towers import TextTower

_SEPARATOR = "\t"
_LONGEST_NAME = 200  # characters; a network reads fewer, and a database index has a limit

log = logging.getLogger(__name__)


def name_texts(
    network: NamesNetwork, scientific: str, english: str | None, synonyms: Iterable[str] = ()
) -> list[str]:
    """A species has the vector of the first of these texts that has one.

    A classifier may know it by a synonym, and knows a cultivar or a variety by its species.
    """
    if network.is_classifier:
        own = name_key(scientific)
        binomial = [] if "×" in own else [" ".join(own.split()[:2])]
        return [own, *map(name_key, synonyms), *binomial]
    names = (scientific, english or "")
    return [_SEPARATOR.join(" ".join(name[:_LONGEST_NAME].lower().split()) for name in names)]


@cache
def starter_texts(network: NamesNetwork) -> dict[str, list[str]]:
    """By the key of each of the starter's species."""
    return {
        name_key(taxon.name): name_texts(
            network, taxon.name, taxon.common_names["en"][0], taxon.synonyms
        )
        for taxon in read_checklist(CHECKLIST)[0]
    }


class NameEncoder:
    """The text network is loaded on first need: the starter's vectors are there without it."""

    def __init__(self, model: Model, settings: Settings, *, download: bool = True) -> None:
        assert model.names is not None
        self._network, self._settings, self._download = model.names, settings, download
        self._shipped = shipped_vectors(model)

    @cached_property
    def _tower(self) -> "TextTower":
        from leafwise.models.networks.loading import load_text_tower

        assert isinstance(self._network.species, TextEncoder)
        return load_text_tower(self._network.species, self._settings, download=self._download)

    def encode(self, texts: Sequence[str]) -> Vectors:
        """A row for each text. Raises UnavailableError (`weights_missing`)."""
        rows = [self.vector([text]) for text in texts]
        return np.array(rows, np.float16).reshape(len(texts), self._network.width)

    def vector(self, texts: Sequence[str]) -> Floats | Vectors:
        """Of one species' `name_texts`. Zeros if a classifier does not know it."""
        for text in texts:
            if text in self._shipped:
                return self._shipped[text]
        if isinstance(self._network.species, ClassifierHead):
            return np.zeros(self._network.width)
        return _species_vector(self._tower, self._network.species, texts[0])


def require_vectors(network: NamesNetwork, settings: Settings, *, download: bool) -> None:
    """Compute the vectors that it always has, unless they are there."""
    if network.vectors.is_file():
        return
    try:
        network.vectors.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{network.vectors}.lock"):
            if not network.vectors.is_file():
                write_vectors(network, settings, download=download)
    except OSError as error:
        raise missing(f"their names cannot be kept in LEAFWISE_CACHE ({error})") from error


def write_vectors(network: NamesNetwork, settings: Settings, *, download: bool = True) -> None:
    from leafwise.models.networks.loading import load_text_tower

    by = network.species
    groups: dict[str, Any]
    if isinstance(by, ClassifierHead):
        lines = checked_file(by.classes, settings, download=download).read_text("utf-8")
        weights = Checkpoint(checked_file(network.image.weights, settings, download=download))
        texts = [name_key(line) for line in lines.splitlines()]
        groups = {"species": np.c_[weights["head.weight"], weights["head.bias"]]}
        groups |= {"plants": [], "things": []}
    else:
        tower = load_text_tower(by, settings, download=download)
        log.warning("Learning the starter's names, once.")
        texts = [text for (text,) in starter_texts(network).values()]
        groups = {
            "species": [_species_vector(tower, by, text) for text in texts],
            "plants": [_unit(tower.embed(caption)) for caption in captions.PLANTS],
            "things": [_unit(tower.embed(caption)) for caption in captions.THINGS],
        }
    groups = {name: np.array(rows, np.float16) for name, rows in groups.items()}
    np.savez_compressed(partial := network.vectors.with_name("partial.npz"), texts=texts, **groups)
    partial.replace(network.vectors)


def _species_vector(tower: "TextTower", encoder: TextEncoder, text: str) -> Floats:
    scientific, _, english = text.partition(_SEPARATOR)
    names = {"scientific": scientific, "english": english or scientific}
    prompts = [each.format(**names) for each in encoder.prompts]
    vectors = {prompt: _unit(tower.embed(prompt)) for prompt in set(prompts)}
    return _unit(np.sum([vectors[prompt] for prompt in prompts], axis=0))


def _unit(vector: Floats) -> Floats:
    return np.asarray(vector / np.linalg.norm(vector))
