import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

import pclip
from pclip import PclipError
from pclip.encode import bundle

KEY = bundle.Key("imagenet", "val", "ViT-B-16")


@pytest.fixture
def folder(tmp_path, photos):
    for photo, name in zip(photos, ["cat", "cup", "rocket"], strict=True):
        (tmp_path / "mine" / name).mkdir(parents=True)
        shutil.copy(photo, tmp_path / "mine" / name)
    return tmp_path / "mine"


def test_a_named_set_comes_from_the_bundle_however_it_is_spelt(toy_bundle):
    data, stored = (
        pclip.load_data(" ImageNet", "vit-b/16", transform="Blur"),
        bundle.read(replace(KEY, transform="blur")),
    )
    assert (data.name, len(data), data.classes, data.groups) == ("imagenet", 60, stored.labels.classes, None)
    assert torch.equal(data.embeddings, stored.embeddings)
    assert np.array_equal(data.labels, stored.labels.labels)


def test_a_sample_keeps_each_image_with_its_label_and_group(toy_birds):
    whole = toy_birds()
    for images, count in (30, 30), (999, 200), ({"waterbird on land": 5, "landbird on land": 7}, 12):
        some = toy_birds(images=images)
        same = whole.select([whole.files.tolist().index(file) for file in some.files])
        assert (len(some), some.sample_digest(), some.groups.tolist()) == (count, same.sample_digest(), [*same.groups])
        assert torch.equal(some.embeddings, same.embeddings)
    assert some.population == {"waterbird on land": 20, "landbird on land": 80}


def test_a_sample_of_each_group_can_be_scored_by_folder(toy_birds):
    data = toy_birds(images={"waterbird on land": 5, "landbird on land": 7}).by_folder()
    assert pclip.compare(data, {"plain": data.classifier()})["n"].tolist() == [12]


@pytest.mark.parametrize("rows", [np.arange(60) % 7 == 0, [5, 2, 5], slice(10), slice(None, None, -1)])
def test_images_are_selected_by_a_mask_their_positions_or_a_slice(toy, rows):
    some = toy.select(rows)
    assert (some.files.tolist(), some.labels.tolist()) == (toy.files[rows].tolist(), toy.labels[rows].tolist())
    assert np.array_equal(some.embeddings, toy.embeddings.numpy()[rows])


def test_altered_images_pair_with_their_originals(toy):
    blurred = pclip.load_data("imagenet", "ViT-B-16", transform="blur")
    rows = pclip.compare(toy, {"clear": toy.classifier(), "blurred": pclip.score(blurred, blurred.classifier())})
    assert rows["n"].tolist() == [60] * 3


def test_a_set_brings_its_own_vocabulary(toy_birds):
    factors = toy_birds().classifier(["short list", "quality"]).factors
    assert ([*factors[0].values], factors[1].name) == (["on land", "on water"], "quality")


def test_a_folder_of_your_own_with_more_classes_and_crops(folder, tiny, photos):
    data = pclip.load_data(folder, tiny, classes=["rocket", "dog", "cup", "cat"], crops=3)
    assert [data.classes[label] for label in data.labels] == ["cat", "cup", "rocket"]
    assert (len(data.classes), data.clip) == (4, tiny)
    assert torch.allclose(data.embeddings, tiny.encode_readable(photos, None, crops=3)[0], atol=1e-3)


def test_a_bad_image_is_an_error_or_is_left_out_with_its_label(folder, tiny, photos):
    (folder / "cat" / "chelsea.jpg").write_text("no picture")
    with pytest.raises(PclipError, match=r"chelsea\.jpg"):
        pclip.load_data(folder, tiny)
    bad = []
    data = pclip.load_data(folder, tiny, on_error=bad.append)
    assert (len(bad), data.labels.tolist()) == (1, [1, 2])
    assert torch.allclose(data.embeddings, tiny.encode_images(photos[1:]), atol=1e-3)


def test_other_weights_never_get_the_bundle_of_a_model_with_their_name(miniature, load_tiny):
    other = load_tiny()
    other.id = replace(other.id, name="ViT-B-32")
    data = pclip.load_data("waterbirds", other)
    assert (data.embeddings.shape, data.provenance["weights_sha256"]) == ((3, 16), other.weights_digest)


def test_a_bundle_that_other_weights_made_is_refused(toy_bundle, tiny, load_tiny):
    bundle.write(KEY, replace(bundle.read(KEY), provenance=tiny.provenance()))
    assert len(pclip.load_data("imagenet", "ViT-B-16")) == 60
    bundle.write(KEY, replace(bundle.read(KEY), provenance=load_tiny(seed=1).provenance()))
    with pytest.raises(PclipError, match="made by other weights"):
        pclip.load_data("imagenet", "ViT-B-16")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dataset": "waterbird"}, "Did you mean 'waterbirds'"),
        ({"model": "ViT-B-33"}, "Unknown model"),
        ({"transform": "blurr"}, "Did you mean 'blur'"),
        ({"preprocessing": "authors-waterbird"}, "Did you mean 'authors-waterbirds'"),
        ({"source": "image"}, "Did you mean 'images'"),
        ({"images": 0}, "1 or more"),
        ({"images": {"waterbird on land": 21}}, "has 20 images of waterbird on land"),
        ({"crops": 5}, "from 1 to 4"),
        ({"classes": ["a", "b"]}, "classes of its own"),
        ({"model": "ViT-H-14+dfn5b"}, r"pclip data download waterbirds.*https://downloads.cs.stanford"),
        (
            {"dataset": "imagenet", "model": "RN50", "source": "bundle"},
            r"no imagenet embeddings for RN50.*pclip data download imagenet.*source to images",
        ),
    ],
)
def test_mistakes_are_named(toy_birds, tmp_path, monkeypatch, options, message):
    monkeypatch.setenv("PCLIP_DATA", str(tmp_path / "empty"))
    with pytest.raises(PclipError, match=message):
        pclip.load_data(**{"dataset": "waterbirds"} | options)


def test_a_model_that_is_still_in_use_is_not_loaded_twice():
    first, *_ = (pclip.load_data("waterbirds", name) for name in ("ViT-B-32", "ViT-B-16", "RN50"))
    assert pclip.load_data("cub", "ViT-B-32").clip is first.clip
