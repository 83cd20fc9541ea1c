import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from leafwise.imaging import read_photo
from leafwise.imaging.drawing import draw_leaf
from leafwise.index.fitted import fit_index
from leafwise.models.catalogue import CATALOGUE, DEFAULT, FIRST
from leafwise.models.layout import EMBEDDED, outline_of
from leafwise.starter import DESCRIPTORS, load_starter
from leafwise_cli.main import main
from tests.support.descriptors import library


def look(extractor, path):
    return extractor.look(read_photo(path), guess=True).description


@pytest.fixture(scope="module")
def starter():
    return load_starter(DEFAULT)


@pytest.fixture(scope="module")
def names(starter):
    return sorted(set(starter.names))


@pytest.fixture(scope="module")
def index(starter, names):
    return fit_index(library([names.index(name) for name in starter.names], starter.vectors))


def test_the_starter_is_small_and_credited(starter, names):
    assert (
        starter.vectors.shape == (1600, DEFAULT.layout.size) and starter.vectors.dtype == np.float16
    )
    assert len(names) == 100 and DESCRIPTORS.stat().st_size < 5_000_000
    assert "Cope" in starter.credit and starter.licence == "CC BY 4.0"


@pytest.mark.parametrize("model", CATALOGUE, ids=lambda model: model.id)
def test_every_model_gets_the_outlines_and_only_its_own_embeddings(starter, model):
    vectors = load_starter(model).vectors
    assert vectors.shape[1] == model.layout.size
    assert (outline_of(vectors) == outline_of(starter.vectors)).all()
    own = model.backbone == DEFAULT.backbone
    assert vectors[:, EMBEDDED].all() == vectors[:, model.layout.margin].any() == own


def test_the_shipped_numbers_are_what_the_extractor_computes(data, starter, extractor):
    """It fails if a mask or a feature changes and the starter is not built again."""
    files = sorted((data / "kew-silhouettes").glob("*/*"))
    for path in files[::400]:
        vector = look(extractor, path).vector.astype(float)
        own = starter.vectors[np.array(starter.names) == path.parent.name]
        distances = np.sort(np.linalg.norm(own - vector, axis=1))
        assert distances[0] < 0.5 * distances[1]


def test_the_starter_knows_its_species_in_field_photos(data, index, names, extractor):
    folders = [folder for name in names if (folder := data / "leafsnap-field" / name).is_dir()]
    hits = []
    for path in (path for folder in folders for path in sorted(folder.iterdir())[:2]):
        answer = index.answer([look(extractor, path)], 5, genus_of={})
        hits.append(path.parent.name in [names[each.species] for each in answer.candidates])
    assert len(hits) > 30 and np.mean(hits) >= 0.8


def test_photos_of_other_things_are_never_confident(data, index, extractor):
    files = [path for path in (data / "formats").glob("*.*") if path.suffix not in (".md", ".json")]
    small = [path for path in files if path.stat().st_size < 300_000]
    answers = [index.answer([look(extractor, path)], 1, genus_of={}) for path in small]
    assert len(small) > 12 and "confident" not in {answer.verdict for answer in answers}


def test_the_command_builds_from_silhouettes_and_refuses_photos(weights, tmp_path):
    (folder := tmp_path / "set" / "Tilia cordata").mkdir(parents=True)
    rgb, mask = draw_leaf("heart", size=240)
    Image.fromarray(mask).save(folder / "1.png")
    out = tmp_path / "starter.npz"
    arguments = ["build-starter", str(folder.parent), "--out", str(out)]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    with np.load(out) as stored:
        assert (stored["version"], *stored["names"]) == (FIRST.version, "Tilia cordata")

    written = out.read_bytes()
    Image.fromarray(rgb).save(folder / "2.png")
    refused = CliRunner().invoke(main, arguments)
    assert refused.exit_code == 1 and "2.png is not the silhouette" in refused.output
    assert out.read_bytes() == written
