import io
import itertools

import numpy as np
import pytest
from PIL import ExifTags, Image

from leafwise.imaging import (
    NEAR_DUPLICATE_BITS,
    encode_mask,
    encode_thumbnail,
    encode_working,
    fingerprint,
    read_photo,
)
from leafwise.segmentation import segment
from tests.support.photos import drawn, lay, paper, photo_of, saved


@pytest.mark.parametrize("side", [200, 900])
def test_stored_pictures_hold_no_metadata(side):
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "private"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (43.0, 28.0, 2.0)
    image = Image.fromarray(drawn("oval", 0, 200)[0]).resize((side, side))
    photo = read_photo(saved(image, "JPEG", exif=exif, comment="private", xmp=b"private"))
    for content in (encode_working(photo), encode_thumbnail(photo)):
        assert b"private" not in content
        assert not Image.open(io.BytesIO(content)).getexif()


def test_a_small_working_copy_and_a_mask_are_lossless():
    rgb, mask = drawn("oval", 0, 200)
    assert (read_photo(encode_working(photo_of(rgb))).rgb == rgb).all()
    assert (np.asarray(Image.open(io.BytesIO(encode_mask(mask)))) == mask * 255).all()


def test_a_thumbnail_is_framed_on_the_leaf():
    scene = paper()
    mask = lay(scene, "round", 90, (20, 30))
    framed, plain = (read_photo(encode_thumbnail(photo_of(scene), m)) for m in (mask, None))
    assert (framed.rgb[..., 2] < 110).mean() > 0.25 > 0.05 > (plain.rgb[..., 2] < 110).mean()
    assert plain.width == 400


def hashed(content):
    photo = read_photo(content)
    return fingerprint(photo, segment(photo).mask)


def bits(first, second):
    return ((first ^ second) % 2**64).bit_count()


def test_a_copy_has_a_near_fingerprint_and_another_leaf_has_not():
    images = [Image.fromarray(drawn("toothed", seed, 360)[0]) for seed in range(5)]
    prints = [hashed(saved(image, "PNG")) for image in images]
    for image, original in zip(images, prints, strict=True):
        assert -(2**63) <= original < 2**63
        copy = saved(image.resize((250, 250)), "JPEG", quality=60)
        assert bits(original, hashed(copy)) <= NEAR_DUPLICATE_BITS
    assert min(itertools.starmap(bits, itertools.combinations(prints, 2))) > NEAR_DUPLICATE_BITS
