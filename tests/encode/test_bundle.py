import subprocess

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import cosine_similarity, normalize

from pclip import PclipError, paths
from pclip.datasets.labels import Labels
from pclip.encode import archive, bundle

KEY = bundle.Key("waterbirds", "test", "ViT-B-32")
LABELS = Labels(("a", "b"), np.array(["x.jpg", "é y.jpg"]), np.array([1, 0]), np.array(["g", "h"]))
EMBEDDED = bundle.Embedded(LABELS, normalize(torch.tensor([[1.0, 2, 0], [3, -1, 0]])), {"precision": "float32"})


@given(st.integers(1, 300), st.integers(0, 99))
def test_eight_bits_keep_the_direction_despite_huge_dimensions(rows, seed):
    values = np.random.default_rng(seed).normal(size=(rows, 512)).astype(np.float32)
    values[:, :2] += 30
    embeddings = normalize(torch.from_numpy(values))
    assert cosine_similarity(bundle.dequantise(**bundle.quantise(embeddings.numpy())), embeddings).min() > 0.99998


def test_round_trip(own_data):
    bundle.write(KEY, EMBEDDED)
    found = bundle.read(KEY)
    assert torch.allclose(found.embeddings, EMBEDDED.embeddings)
    assert found.provenance == EMBEDDED.provenance
    assert all(np.array_equal(getattr(found.labels, name), value) for name, value in vars(LABELS).items())


def test_a_failed_write_leaves_the_old_file_and_nothing_is_pickled(own_data):
    bundle.write(KEY, EMBEDDED)
    before = KEY.path.read_bytes()
    with pytest.raises(ValueError, match="pickle"):
        archive.write_archive(KEY.path, "x", 1, {}, {"objects": np.array([{}])})
    assert KEY.path.read_bytes() == before
    assert list(KEY.path.parent.iterdir()) == [KEY.path]


def test_damage_is_noticed_wherever_it_is(own_data):
    bundle.write(KEY, EMBEDDED)
    content = KEY.path.read_bytes()
    for position in range(len(content)):
        KEY.path.write_bytes(content[:position] + bytes([content[position] ^ 0x55]) + content[position + 1 :])
        try:
            found = bundle.read(KEY)
        except PclipError as error:
            assert "is damaged" in str(error)
        else:  # some of a zip file's bytes, such as its dates, decide nothing
            assert torch.allclose(found.embeddings, EMBEDDED.embeddings)


def test_another_version_or_a_renamed_file_is_refused(own_data):
    bundle.write(KEY, EMBEDDED)
    other = bundle.Key("waterbirds", "test", "ViT-B-16")
    KEY.path.rename(other.path)
    with pytest.raises(PclipError, match="misnamed"):
        bundle.read(other)
    archive.write_archive(KEY.path, bundle.FORMAT, 2, {}, {})
    with pytest.raises(PclipError, match="version 2"):
        bundle.read(KEY)


@pytest.mark.parametrize("model", ["ViT-B-32", "ViT-B-16", "RN50"])
@pytest.mark.parametrize("preprocessing", ["clip", "authors-waterbirds"])
def test_the_whole_waterbirds_test_split_is_bundled(model, preprocessing):
    found = bundle.read(bundle.Key("waterbirds", "test", model, preprocessing))
    assert np.unique(found.labels.groups, return_counts=True)[1].tolist() == [2255, 2255, 642, 642]
    assert len(found.embeddings) == len(set(found.labels.files)) == 5794
    assert {"images_from", "images_sha256", "weights_sha256", "precision", "versions"} <= found.provenance.keys()


@pytest.mark.parametrize(("dataset", "split"), [("imagenet", "val"), ("waterbirds", "test")])
def test_bundled_rows_are_what_the_encoder_gives_today(b32, sample, dataset, split):
    folder, labels = sample(dataset, split)
    found = bundle.read(bundle.Key(dataset, split, "ViT-B-32"))
    assert found.provenance["weights_sha256"] == b32.weights_digest
    assert np.array_equal(found.labels.files[:16], labels.files[:16])
    fresh = b32.encode_images([folder / file for file in labels.files[:16]], as_published=True)
    assert cosine_similarity(fresh, found.embeddings[:16]).min() > 0.9995


def test_data_is_within_its_budget():
    """A reader's own records, as from `make full`, are no part of it."""
    listed = subprocess.run(["git", "ls-files", "-z"], cwd=paths.DATA, capture_output=True, text=True).stdout
    files = [paths.DATA / name for name in listed.split("\0")] if listed else paths.DATA.rglob("*")
    assert 1e6 < sum(path.stat().st_size for path in files if path.is_file()) < 120e6
