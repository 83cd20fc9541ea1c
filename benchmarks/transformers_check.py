"""Compare each of a model's graphs with transformers, on real photos and on names.

python -m benchmarks.transformers_check --torch-python PYTHON [--model ID]
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.described_sets import data_folder
from leafwise.imaging import read_photo
from leafwise.index.vectors import unit
from leafwise.models.lookup import find_model
from leafwise.models.networks.loading import load_embedder, load_text_tower
from leafwise.models.views.scenes import squeezed_view
from leafwise.settings import Settings

TEXTS = ("quercus robur", "leaves of acer platanoides", "platanus × hispanica tree", "london plane")
REFERENCE = """
import sys, numpy, torch, transformers
path, name, *texts = sys.argv[1:]
model = transformers.AutoModel.from_pretrained(name)
given = numpy.load(path)
pixels = torch.tensor(given).float().permute(0, 3, 1, 2)
with torch.inference_mode():
    if texts:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        words = tokenizer(texts, padding="max_length", max_length=64, return_tensors="pt")
        found = model(pixel_values=pixels, **words)
        found = torch.cat([found.image_embeds, found.text_embeds])
    else:
        found = model(pixels).last_hidden_state[:, 0]
numpy.save(path, found.numpy())
"""


def compare(python, repository, tower, side, photos, text_tower=None):
    views = [squeezed_view(photo.rgb, side, tower.patch) for photo in photos]
    texts, network = TEXTS if text_tower else (), load_embedder(tower, Settings())
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "given.npy"
        np.save(path, (np.array([view.picture for view in views]) / 255 - tower.mean) / tower.std)
        subprocess.run([python, "-c", REFERENCE, path, repository, *texts], check=True)
        expected = unit(np.load(path))
    found = [network.embed(view.picture, view.shown).picture for view in views]
    found += [text_tower.embed(text) for text in texts]
    cosines = (unit(np.array(found)) * expected).sum(axis=1)
    for title, each in {"photos": cosines[: len(views)], "texts": cosines[len(views) :]}.items():
        if len(each):
            print(f"{repository}, {title}: mean cosine {each.mean():.4f}, least {each.min():.4f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--torch-python", required=True, help="an interpreter that has torch")
    parser.add_argument("--model", default="standard", help="an id, or OWNER/NAME on the hub")
    options, settings = parser.parse_args(), Settings()
    model, python = find_model(options.model, settings), options.torch_python
    photos = [read_photo(path) for path in sorted(data_folder().glob("wild-trees/*/*"))[::100]]
    repository = getattr(model.backbone.weights, "repository", options.model)
    compare(python, repository, model.backbone, model.views.frame, photos)
    if names := model.names:
        text = load_text_tower(names, settings)
        compare(python, names.image.weights.repository, names.image, names.side, photos, text)


if __name__ == "__main__":
    main()
