"""Time and peak memory to read and segment the largest photos that the limits allow.

    python -m benchmarks.large_photos [NAME...]

Each photo is made in one process and read in a fresh one. Making them takes several minutes.
"""

import io
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pillow_heif
from PIL import Image

from leafwise.errors import TooLargeError
from leafwise.imaging import read_photo
from leafwise.imaging.drawing import draw_leaf
from leafwise.segmentation import segment

LIMIT_64_MP = (9216, 6936)
FAST_HEIC = {"quality": 40, "enc_params": {"preset": "ultrafast"}}
PHOTOS = {
    "jpeg-12": ((4032, 3024), "RGB", "JPEG", {"quality": 92}),
    "jpeg-200": ((16320, 12240), "RGB", "JPEG", {}),
    "jpeg-refused": ((16800, 12600), "L", "JPEG", {}),
    "progressive-cmyk": (LIMIT_64_MP, "CMYK", "JPEG", {"progressive": True, "subsampling": 0}),
    "png-alpha": (LIMIT_64_MP, "RGBA", "PNG", {"compress_level": 1}),
    "tiff-one-strip": (
        LIMIT_64_MP,
        "RGB",
        "TIFF",
        {"compression": "tiff_lzw", "strip_size": 2**30},
    ),
    "webp-alpha": (LIMIT_64_MP, "RGBA", "WEBP", {"method": 0}),
    "webp-lossless": (LIMIT_64_MP, "RGB", "WEBP", {"lossless": True, "method": 0, "quality": 0}),
    "avif-444-alpha": (LIMIT_64_MP, "RGBA", "AVIF", {"speed": 10, "subsampling": "4:4:4"}),
    "heic": (LIMIT_64_MP, "RGB", "HEIF", FAST_HEIC),
}


def make(name, path):
    size, mode, kind, options = PHOTOS[name]
    pillow_heif.register_heif_opener()
    rgb, mask = draw_leaf("lobed", size=1000)
    image = Image.fromarray(rgb).convert(mode)
    if mode == "RGBA":
        image.putalpha(Image.fromarray(mask).convert("L"))
    smooth = Image.Resampling.BILINEAR if name == "jpeg-12" else Image.Resampling.NEAREST
    content = io.BytesIO()
    image.resize(size, smooth).save(content, kind, **options)
    path.write_bytes(content.getvalue())


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )


def read(path):
    before, start = peak_megabytes(), time.process_time()
    try:
        photo = read_photo(path)
        seconds = time.process_time() - start
        result = "leaf found" if segment(photo).found else "NO LEAF"
    except TooLargeError as error:
        seconds, result = time.process_time() - start, error.code
    memory = f"{before:.0f} MB before, {peak_megabytes():4.0f} at peak"
    return f"{seconds * 1000:6.0f} ms  {memory}  {result}"


def main():
    spawn = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as fresh,
    ):
        for name in sys.argv[1:] or PHOTOS:
            path = Path(folder) / name
            fresh.submit(make, name, path).result()
            print(f"{name:17} {fresh.submit(read, path).result()}", flush=True)


if __name__ == "__main__":
    main()
