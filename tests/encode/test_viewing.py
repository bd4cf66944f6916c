"""Depths and colour profiles, against pictures whose right appearance is known."""

import struct

import numpy as np
import pytest
import tifffile
import torch
from PIL import ExifTags, Image, ImageCms, ImageOps

import pclip
from pclip.encode import files, viewing
from pclip.encode.cache import Cache


@pytest.fixture
def cup(photos):
    return np.asarray(Image.open(photos[1]))


def decoded(path, **options):
    return np.asarray(files.decode(path, **options), int)


@pytest.fixture
def swapped(cup, tmp_path):
    """Red and blue change places, in the pixels and again in the profile."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    red, blue = profile.index(b"rXYZ"), profile.index(b"bXYZ")
    struct.pack_into("4s", profile, red, b"bXYZ")
    struct.pack_into("4s", profile, blue, b"rXYZ")
    Image.fromarray(cup[..., ::-1]).save(tmp_path / "a.png", icc_profile=bytes(profile))
    return tmp_path / "a.png"


@pytest.mark.parametrize(
    ("dtype", "white"), [("u2", 255), ("u2", 1023), ("u2", 4095), (">u2", 16383), ("f4", 1), ("f4", 255), ("f4", 4095)]
)
def test_any_usual_depth_despite_a_hot_pixel(cup, tmp_path, monkeypatch, dtype, white):
    monkeypatch.setattr(viewing, "STRIP", 50_000)
    levels = (cup[..., 0] * (white / 255)).astype(dtype)
    levels[0, 0] = 60_000
    tifffile.imwrite(tmp_path / "a.tif", levels)
    assert np.abs(decoded(tmp_path / "a.tif") - cup[..., :1])[1:].max() <= 1


@pytest.mark.parametrize(("scale", "error"), [(257, 0), (64, 4)])
def test_deep_colour(cup, tmp_path, scale, error):
    tifffile.imwrite(tmp_path / "a.tif", cup.astype("u2") * scale, photometric="rgb")
    assert np.abs(decoded(tmp_path / "a.tif") - cup).max() <= error


def test_levels_that_would_turn_black_are_refused(cup, tmp_path):
    grey = cup[..., 0].astype("f4")
    for levels, depth in (grey / 40, "32-bit float"), (grey - 200, "32-bit float"), (cup.astype("u2") * 4, "16-bit"):
        tifffile.imwrite(tmp_path / "a.tif", levels)
        with pytest.raises(files.BadImage, match=rf"a\.tif has {depth}"):
            files.decode(tmp_path / "a.tif")


def test_deep_colour_that_pillow_has_open_is_read_as_its_file_is(cup, tmp_path, tiny):
    for name, scale in ("14.tif", 64), ("10.tif", 4):
        tifffile.imwrite(tmp_path / name, cup.astype("u2") * scale, photometric="rgb")
    errors = []
    vectors, kept = tiny.encode_readable([Image.open(tmp_path / name) for name in ("14.tif", "10.tif")], errors.append)
    assert (kept, "16-bit colour" in str(errors)) == ([0], True)
    assert torch.allclose(vectors, tiny.encode_images(tmp_path / "14.tif"), atol=1e-3)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_picture_is_turned_upright_strip_by_strip(cup, tmp_path, monkeypatch, orientation):
    monkeypatch.setattr(viewing, "STRIP", 7 * 50)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(cup[:30, :50]).save(tmp_path / "a.png", exif=exif)
    assert np.array_equal(decoded(tmp_path / "a.png"), ImageOps.exif_transpose(Image.open(tmp_path / "a.png")))


def test_a_grey_profile_does_not_take_the_colour_out_of_a_picture(cup, tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    grey = srgb.replace(b"RGB ", b"GRAY", 1).replace(b"rTRC", b"kTRC", 1)
    Image.fromarray(cup).save(tmp_path / "a.png", icc_profile=grey)
    assert viewing._to_srgb(grey, "L") is not None
    assert (decoded(tmp_path / "a.png") == cup).all()


def test_a_profile_is_applied_unless_it_is_damaged(cup, swapped):
    assert np.abs(decoded(swapped) - cup).max() <= 1
    Image.fromarray(cup).save(swapped, icc_profile=b"rubbish")
    assert (decoded(swapped) == cup).all()


def test_named_sets_ignore_profiles_under_a_key_of_their_own(cup, swapped, miniature, load_tiny, tmp_path):
    clip = load_tiny(cache=Cache(tmp_path))
    (file := miniature / "birds" / "chelsea.jpg").write_bytes(swapped.read_bytes())
    viewed, stored = clip.encode_images([cup, cup[..., ::-1]])
    assert not torch.allclose(viewed, stored, atol=0.01)
    assert torch.allclose(clip.encode_images(file)[0], viewed, atol=2e-3)
    assert torch.allclose(pclip.load_data("waterbirds", clip, source="images").embeddings[0], stored, atol=2e-3)
