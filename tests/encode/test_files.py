"""Ordinary files give the picture that a viewer shows, and bad ones are named."""

import numpy as np
import pillow_heif
import pytest
import torch
from PIL import Image, ImageOps

from pclip.encode import files
from pclip.errors import BadImage


@pytest.fixture
def cat(photos):
    return Image.open(photos[0])


def reread(image, path, **options):
    image.save(path, **options)
    return np.asarray(files.decode(path), int)


def turned(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_applied_once(cat, tmp_path, suffix, orientation):
    small = cat.resize((30, 20))
    ours = reread(small, path := tmp_path / f"a.{suffix}", exif=turned(orientation))
    assert ours.shape[:2] == ((20, 30) if orientation < 5 else (30, 20))
    with path.open("rb") as file:
        assert (ours == ImageOps.exif_transpose(Image.open(file))).all()


def test_a_rotated_heic(cat, tmp_path):
    pillow_heif.register_heif_opener()
    ours = reread(cat.rotate(90, expand=True), tmp_path / "a.HEIC", exif=turned(6).tobytes(), quality=90)
    assert np.abs(ours - np.asarray(cat)).mean() < 4


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("exif", [b"Exif\0\0rubbish", b"Exif\0\0II*\0\xff\xff\xff\x7f", turned(6).tobytes()[:18]])
@pytest.mark.parametrize("suffix", ["jpg", "png"])
def test_damaged_exif_is_passed_over(cat, tmp_path, exif, suffix):
    assert np.abs(reread(cat, tmp_path / f"a.{suffix}", exif=exif) - np.asarray(cat)).mean() < 5


@pytest.mark.parametrize(("mode", "kind"), [("CMYK", "JPEG"), ("P", "PNG"), ("P", "GIF"), ("RGBA", "WEBP")])
def test_colour_modes_whatever_the_extension(cat, tmp_path, mode, kind):
    image = cat.quantize() if mode == "P" else cat.convert(mode)
    assert np.abs(reread(image, tmp_path / "a.jpg", format=kind) - np.asarray(cat)).mean() < 5


@pytest.mark.parametrize(
    ("dtype", "white", "suffix"), [("u1", 255, "png"), ("u2", 65535, "png"), ("i4", 65535, "tif"), ("f4", 1, "tif")]
)
def test_deep_greys_are_scaled_not_clipped(cat, tmp_path, dtype, white, suffix):
    grey = np.asarray(cat.convert("L"))
    deep = Image.fromarray((grey * (white / 255)).astype(dtype))
    assert (reread(deep, tmp_path / f"a.{suffix}") == grey[..., None]).all()


@pytest.mark.parametrize(
    ("mode", "options"), [("RGBA", {}), ("LA", {}), ("P", {"transparency": 0}), ("I;16", {"transparency": 0})]
)
def test_transparency_is_white(tmp_path, mode, options):
    assert (reread(Image.new(mode, (4, 4)), tmp_path / "a.png", **options) == 255).all()


def test_only_a_thumbnail_is_decoded_at_a_fraction_of_its_size(photos):
    assert [files.decode(photos[0], enough=side).size for side in (None, 100)] == [(451, 300), (226, 150)]


def test_limits_are_met_before_any_pixel_is_decoded(cat, tmp_path, monkeypatch):
    with pytest.raises(BadImage, match="at most 500 times"):
        reread(Image.new("L", (1, 501)), tmp_path / "a.png")
    monkeypatch.setattr(files, "MAX_PIXELS", 1000)
    monkeypatch.setattr(files, "as_viewed", None)
    with pytest.raises(BadImage, match="451 × 300, and the limit"):
        reread(cat, tmp_path / "a.png")


def test_postscript_is_not_run(cat, tmp_path):
    with pytest.raises(BadImage, match="not in a known image format"):
        reread(cat, tmp_path / "a.jpg", format="EPS")


def test_each_bad_file_is_named_and_the_rest_are_encoded(tiny, photos, tmp_path):
    bad = [tmp_path / f"{name}.jpg" for name in ("empty", "also empty", "cut", "missing", "also missing")]
    for path, length in zip(bad, (0, 0, 2000), strict=False):
        path.write_bytes(photos[0].read_bytes()[:length])
    errors = []
    vectors, kept = tiny.encode_readable([bad[0], photos[0], *bad[1:], photos[1]], errors.append)
    assert torch.allclose(vectors, tiny.encode_images(photos[:2]), atol=1e-3)
    assert (kept, [error.source for error in errors]) == ([1, 6], bad)
    assert ["empty" in error.reason for error in errors] == [True, True, False, False, False]
