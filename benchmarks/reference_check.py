"""Compare each of a model's graphs with the library that its checkpoint was made for.

    python -m benchmarks.reference_check --torch-python PYTHON [--model ID]

PYTHON has torch, transformers, timm and open_clip. `bioclip-2` and `plantclef-2024` are compared on
random weights of their full size, in float32 and in int8, each side with its own preprocessing.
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
from tests.support.stand_ins import agreement, file_in, on_stand_in

TEXTS = ("quercus robur", "leaves of acer platanoides", "platanus × hispanica tree", "london plane")
REFERENCE = """
import os, sys, numpy, open_clip, torch, transformers
path, name, *texts = sys.argv[1:]
pixels = torch.tensor(numpy.load(path)).float().permute(0, 3, 1, 2)
with torch.inference_mode():
    if texts:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        words = tokenizer(texts, padding="max_length", max_length=64, return_tensors="pt")
    if os.path.exists(f"{name}/open_clip_config.json"):
        model = open_clip.create_model(f"local-dir:{name}").eval()
        ids = open_clip.get_tokenizer(f"local-dir:{name}")(texts)
        found = torch.cat([model.encode_image(pixels), model.encode_text(ids)])
    elif texts:
        found = transformers.AutoModel.from_pretrained(name)(pixel_values=pixels, **words)
        found = torch.cat([found.image_embeds, found.text_embeds])
    else:
        found = transformers.AutoModel.from_pretrained(name)(pixels).last_hidden_state[:, 0]
numpy.save(path, found.numpy())
"""


def say(title, cosines):
    """`cosines` are between each of our vectors and each of the reference's."""
    is_same = np.eye(len(cosines), dtype=bool)
    same, other = cosines[is_same], cosines[~is_same]
    print(
        f"{title}: mean cosine {same.mean():.5f}, least {same.min():.5f}; "
        f"between different ones {other.mean():.3f}"
    )


def compare(python, tower, side, paths, text_tower=None):
    views = [squeezed_view(read_photo(path).rgb, side, tower.patch) for path in paths]
    texts, network = TEXTS if text_tower else (), load_embedder(tower, Settings())
    source = getattr(tower.weights, "repository", None) or tower.weights.parent
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "given.npy"
        np.save(path, (np.array([view.picture for view in views]) / 255 - tower.mean) / tower.std)
        subprocess.run([python, "-c", REFERENCE, path, source, *texts], check=True)
        expected = unit(np.load(path))
    found = [network.embed(view.picture, view.shown).picture for view in views]
    cosines = unit(np.array(found + [text_tower.embed(text) for text in texts])) @ expected.T
    say(f"{source}, photos", cosines[: len(views), : len(views)])
    if texts:
        say(f"{source}, texts", cosines[len(views) :, len(views) :])


def compare_stand_in(python, name, paths):
    with tempfile.TemporaryDirectory() as scratch:
        folder, script = Path(scratch, "saved"), Path(__file__).with_name("stand_ins.py")
        subprocess.run([python, script, name, folder, *paths], check=True)
        for title, changes in {"float32": {"precision": "float32"}, "int8": {}}.items():
            settings = Settings(cache=Path(scratch, title), weights=Path(scratch))
            model = on_stand_in(find_model(name, settings), folder, **changes)
            for each in model.downloads:
                Path(scratch, each.file).unlink(missing_ok=True)
                Path(scratch, each.file).symlink_to(file_in(folder, each.file))
            for part, cosines in agreement(model, folder, settings).items():
                say(f"{name} in {title}, {part}", cosines)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--torch-python", required=True, help="an interpreter that has torch")
    parser.add_argument("--model", default="standard", help="an id, a folder or OWNER/NAME")
    options, settings = parser.parse_args(), Settings()
    python, paths = options.torch_python, sorted(data_folder().glob("wild-trees/*/*"))[::100]
    if options.model in ("bioclip-2", "plantclef-2024"):
        return compare_stand_in(python, options.model, paths)
    model = find_model(options.model, settings)
    if not model.names or model.names.image != model.backbone:
        compare(python, model.backbone, model.views.frame, paths)
    if names := model.names:
        compare(python, names.image, names.side, paths, load_text_tower(names.species, settings))
    return None


if __name__ == "__main__":
    main()
