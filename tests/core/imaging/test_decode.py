import json
import struct

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms

from leafwise.imaging import encode_working, read_photo
from leafwise.segmentation import segment, segmentation_error
from tests.support.photos import drawn, saved

FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF")
# How a camera stores an upright picture under each EXIF orientation.
STORED = {
    1: lambda rgb: rgb,
    2: np.fliplr,
    3: lambda rgb: np.rot90(rgb, 2),
    4: np.flipud,
    5: lambda rgb: rgb.swapaxes(0, 1),
    6: np.rot90,
    7: lambda rgb: np.rot90(rgb, 2).swapaxes(0, 1),
    8: lambda rgb: np.rot90(rgb, -1),
}
RGB, MASK = (plane[:, 24:-8] for plane in drawn("lobed", 3, 192))


def difference(first, second):
    return np.abs(first.astype(int) - second).mean()


@pytest.mark.parametrize("kind", FORMATS)
def test_each_format_and_orientation_gives_the_same_upright_leaf(kind):
    for orientation, store in STORED.items():
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        photo = read_photo(saved(store(RGB), kind, exif=exif.tobytes()))
        assert (photo.width, photo.height) == (160, 192), orientation
        assert difference(photo.rgb, RGB) < 4, orientation
        assert segmentation_error(segment(photo).whole, MASK) < 0.06, orientation


@pytest.mark.parametrize(
    "content",
    [
        saved(RGB, "JPEG", progressive=True),
        saved(Image.fromarray(RGB).convert("CMYK"), "JPEG"),
        saved(Image.fromarray(RGB).convert("CMYK"), "TIFF"),
        saved(Image.fromarray(RGB).quantize(), "PNG"),
        saved(Image.fromarray(RGB).convert("RGBA"), "PNG"),
        saved(RGB, "MPO", save_all=True, append_images=[Image.new("RGB", (64, 64))]),
        saved(RGB, "WEBP", save_all=True, append_images=[Image.new("RGB", (160, 192))]),
        saved(RGB, "JPEG") + b"\0\0\0\x18ftypmp42" + bytes(5000),
        saved(RGB, "JPEG", exif=b"Exif\0\0II*\0\xff\xff\xff\x7fdamaged"),
        saved(RGB, "JPEG", icc_profile=b"not a profile"),
    ],
    ids=lambda content: f"{len(content)} bytes",
)
def test_photos_as_cameras_and_editors_save_them(content):
    photo = read_photo(content)
    assert photo.alpha is None
    assert difference(photo.rgb, RGB) < 4


@pytest.mark.parametrize(
    ("kind", "depth", "white"),
    [("PNG", np.uint16, 65_535), ("TIFF", np.uint16, 4095), ("TIFF", np.float32, 1)],
)
def test_deep_grey_is_scaled_and_not_clipped(kind, depth, white):
    grey = RGB[..., 1]
    photo = read_photo(saved((grey / 255 * white).astype(depth), kind))
    assert difference(photo.rgb[..., 0], grey) < 0.5


def test_a_colour_profile_is_applied():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    assert difference(read_photo(saved(RGB[..., ::-1], "PNG", icc_profile=swapped)).rgb, RGB) < 1


def test_transparency_is_kept_and_what_it_hides_is_not():
    photo = read_photo(saved(np.dstack([RGB, MASK * np.uint8(255)]), "PNG"))
    again = read_photo(encode_working(photo))
    assert ((again.alpha > 0) == MASK).all()
    assert (again.rgb[~MASK] == 255).all() and (again.rgb[MASK] == RGB[MASK]).all()


@pytest.mark.parametrize(
    ("kind", "size", "working"),
    [
        ("JPEG", (1600, 200), (1600, 200)),
        ("JPEG", (1800, 360), (1000, 200)),
        ("JPEG", (4032, 600), (1008, 150)),
        ("JPEG", (16320, 800), (1020, 50)),
        ("TIFF", (800, 4032), (200, 1008)),
    ],
)
def test_a_large_photo_is_reduced_once_to_working_size(kind, size, working):
    image = Image.fromarray(RGB).resize(size, Image.Resampling.BILINEAR)
    photo = read_photo(saved(image, kind))
    assert (photo.width, photo.height) == size
    assert difference(photo.rgb, np.asarray(image.resize(working, Image.Resampling.BOX))) < 2
    assert read_photo(encode_working(photo)).rgb.shape == photo.rgb.shape


def test_a_large_webp_decodes_like_a_small_one():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    for pixels in (RGB, np.dstack([RGB, MASK * np.uint8(255)])):
        image = Image.fromarray(pixels).resize((1000, 200))
        small, large = (
            read_photo(saved(each, "WEBP", exif=exif.tobytes(), lossless=True, method=0, quality=0))
            for each in (image, image.resize((9000, 1800), Image.Resampling.NEAREST))
        )
        assert (large.width, large.height) == (1800, 9000)
        assert difference(large.rgb, small.rgb) < 1


def test_a_200_megapixel_baseline_jpeg_is_read():
    # Restart markers let one encoded strip stand for the whole height, at no cost to make.
    strip = saved(Image.new("L", (16320, 64), 90), "JPEG", restart_marker_rows=1)
    scan = strip.index(b"\xff\xda") + 10
    header = strip[:scan].replace(struct.pack(">HH", 64, 16320), struct.pack(">HH", 12288, 16320))
    photo = read_photo(header + b"\xff\xd7".join([strip[scan:-2]] * 192) + b"\xff\xd9")
    assert (photo.width, photo.height) == (16320, 12288)
    assert photo.rgb.shape == (768, 1020, 3) and (photo.rgb == 90).all()


def test_real_files_decode_upright_at_the_size_in_their_manifest(data):
    photos = {}
    for entry in json.loads((data / "formats/manifest.json").read_text()):
        photo = photos[entry["file"]] = read_photo(data / "formats" / entry["file"])
        assert (photo.width, photo.height) == (entry["upright_width"], entry["upright_height"])
        height, width = photo.rgb.shape[:2]
        assert width / height == pytest.approx(photo.width / photo.height, rel=0.01)
    for number in range(2, 9):
        turned = photos[f"orientation_{number}.jpg"]
        assert difference(turned.rgb, photos["orientation_1.jpg"].rgb) < 4
    assert 100 < photos["gray16.png"].rgb.mean() < 155
    assert photos["hdr_pq.avif"].rgb.std() > 60  # grey and flat without tone mapping
    for scene in ("gps.jpg", "iphone13_rotated.heic", "photo.avif", "sony_10bit.hif", "stereo.mpo"):
        assert segment(photos[scene]).cluttered, scene
