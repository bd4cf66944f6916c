import json
import os
import shutil
from copy import copy
from importlib import import_module

import numpy as np
import open_clip
import pandas as pd
import pytest
import torch
from hypothesis import settings

import pclip
from pclip import paths
from pclip.datasets.labels import Labels
from pclip.datasets.splits import open_split
from pclip.encode import bundle
from pclip.encode.models import ModelId
from pclip.report.photos import CREDITS, photograph
from pclip.study import embeddings

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
VISION = {"image_size": 224, "layers": 2, "width": 64, "patch_size": 56, "head_width": 32}
TEXT = {"context_length": 77, "vocab_size": 49408, "width": 32, "heads": 2, "layers": 3}
TIMM = {"image_size": 160, "timm_proj": "linear"}
TINY = {
    "tiny": {"quick_gelu": True},
    "tiny-gelu": {},
    "tiny-one-head": {"quick_gelu": True, "text_cfg": TEXT | {"heads": 1}},
    "tiny-bidirectional": {"text_cfg": TEXT | {"no_causal_mask": True}, "vision_cfg": VISION | {"pool_type": "avg"}},
    "tiny-scaled": {"text_cfg": TEXT | {"ls_init_value": 0.5}, "vision_cfg": VISION | {"ls_init_value": 0.5}},
    "tiny-timm-vit": {"vision_cfg": TIMM | {"timm_model_name": "test_vit", "timm_pool": "token"}},
    "tiny-timm-pooled": {"vision_cfg": TIMM | {"timm_model_name": "test_vit3", "timm_pool": "map"}},
    "tiny-timm-convnext": {"vision_cfg": TIMM | {"timm_model_name": "test_convnext"}},
    "tiny-custom": {"custom_text": True},
    "tiny-unmasked": {
        "custom_text": True,
        "embed_dim": 64,
        "text_cfg": TEXT | {"no_causal_mask": True, "pool_type": "last", "proj_bias": True},
        "vision_cfg": {"image_size": 160, "timm_model_name": "test_vit", "timm_pool": "map", "timm_proj": "none"},
    },
}


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["PCLIP_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ.pop("PCLIP_CACHE_GB", None)


@pytest.fixture(scope="session")
def load_tiny(tmp_path_factory):
    """Loads small random-weight models, for tests of plumbing. Equal seeds give equal weights."""
    folder = tmp_path_factory.mktemp("models")
    for name, changes in TINY.items():
        config = {"embed_dim": 16, "vision_cfg": VISION, "text_cfg": TEXT} | changes
        (folder / f"{name}.json").write_text(json.dumps(config))
    open_clip.add_model_config(folder)

    def load(name="tiny", seed=0, **options):
        torch.manual_seed(seed)
        return pclip.load(name, **{"pretrained": None, "device": "cpu", "cache": False} | options)

    return load


@pytest.fixture(scope="session")
def tiny(load_tiny):
    return load_tiny()


@pytest.fixture(scope="session")
def b32(private_cache):
    return pclip.load("ViT-B/32")


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    """Openly licensed photographs, as JPEG files."""
    folder = tmp_path_factory.mktemp("photos")
    for name in CREDITS:
        photograph(name)[0].save(folder / f"{name}.jpg")
    return sorted(folder.iterdir())


@pytest.fixture
def sample():
    """Opens a split under PCLIP_DATA, or skips the test if it is not there."""

    def open_or_skip(dataset, split):
        try:
            return open_split(dataset, split)
        except pclip.PclipError:
            pytest.skip(f"needs {dataset} {split} under PCLIP_DATA")

    return open_or_skip


@pytest.fixture
def own_data(tmp_path, monkeypatch):
    """An empty stand-in for the project's bundle and recorded results."""
    for module in "controls", "study.claims", "study.class_scores", "study.published":
        import_module(f"pclip.{module}")  # first, so that they keep the real folder
    monkeypatch.setattr(paths, "DATA", tmp_path / "project-data")
    return paths.DATA


@pytest.fixture
def miniature(tmp_path, monkeypatch, photos):
    """A data root in Waterbirds' layout: one training row, and three test rows."""
    folder = tmp_path / "root" / "waterbird_complete95_forest2water2"
    shutil.copytree(photos[0].parent, folder / "birds")
    (folder / "metadata.csv").write_text(
        "img_id,img_filename,y,split,place\n"
        "1,birds/chelsea.jpg,0,2,1\n2,birds/coffee.jpg,1,2,1\n3,birds/rocket.jpg,1,2,0\n4,birds/rocket.jpg,0,0,0\n"
    )
    monkeypatch.setenv("PCLIP_DATA", str(folder.parent))
    return folder


@pytest.fixture
def tiny_backbones(tiny, monkeypatch):
    """The tiny model stands in for any backbone that is asked for by name, and goes by that name."""

    def stand_in(name, precision=None, device=None):
        clip = copy(tiny)
        clip.id = ModelId(name)
        return clip

    monkeypatch.setattr(embeddings, "model", stand_in)


@pytest.fixture
def toy_bundle(own_data, tiny, tiny_backbones):
    """A bundle of noisy prompt embeddings in ImageNet's place, and the tiny model in ViT-B/16's. For plumbing only."""
    classes, generator = ("cat", "dog", "ship", "tree", "cup"), torch.Generator().manual_seed(0)
    labels = Labels(classes, np.array([f"{i}.jpg" for i in range(60)]), np.arange(60) % 5, np.full(60, ""))
    centres = tiny.encode_text([f"a photo of a {name}." for name in classes])[labels.labels]

    def add(dataset="imagenet", transform="none", model="ViT-B-16"):
        vectors = torch.nn.functional.normalize(centres + 0.05 * torch.randn(centres.shape, generator=generator))
        bundle.write(embeddings.key_for(dataset, None, model, transform=transform), bundle.Embedded(labels, vectors))

    for transform in "none", "blur", "fog":
        add(transform=transform)
    return add


@pytest.fixture(scope="session")
def published_cells():
    """The figures of one table, as `data/published.csv` has them or as they stand in some results."""
    path, columns = paths.DATA / "published.csv", ["dataset", "model", "method", "factor", "metric", "published"]

    def cells(table, results=None):
        rows = pd.read_csv(path, dtype={"table": str}, keep_default_na=False) if results is None else results
        return set(rows[rows["table"] == table][columns].itertuples(index=False))

    return cells


@pytest.fixture
def toy_celeba(tmp_path, monkeypatch, photos):
    """Writes CelebA's layout, with no faces: one training row, eight test rows, and one whose image is missing."""
    monkeypatch.setenv("PCLIP_DATA", str(tmp_path))

    def write(edition):
        folder, names = tmp_path / "celeba", [f"{i:06}.jpg" for i in range(10)]
        images = folder / ("img_align_celeba/" * (2 if edition == "csv" else 1))
        images.mkdir(parents=True)
        for i, name in enumerate(names[:-1]):
            shutil.copy(photos[i % 3], images / name)
        attributes = [[name, "1", str((i & 2 and 1) or -1), str(i & 1 or -1)] for i, name in enumerate(names)]
        parts = [[name, "2" if i else "0"] for i, name in enumerate(names)]
        gap, heads = " ", ["10\nBald Blond_Hair Male \n", ""]
        if edition == "csv":
            gap, heads = ",", ["image_id,Bald,Blond_Hair,Male\n", "image_id,partition\n"]
        for name, head, rows in zip(
            ["list_attr_celeba", "list_eval_partition"], heads, [attributes, parts], strict=True
        ):
            (folder / f"{name}.{edition}").write_text(head + "\r\n".join(map(gap.join, rows)))
        return folder

    return write


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (program := next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)
