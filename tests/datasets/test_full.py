"""`pclip full`, from miniature archives to the site. A tiny random model stands in, so this tests plumbing only."""

import io
import json
import shutil
from types import SimpleNamespace

import numpy as np
import open_clip
import pytest
from PIL import Image
from safetensors.torch import save_file
from scipy.io import savemat

from pclip import paths
from pclip.cli import main
from pclip.datasets.registry import DATASETS
from pclip.study import results

SITE = paths.PROJECT / "book" / "_build" / "html"
SHIFTED = ["imagenetv2", "imagenet-r", "imagenet-a", "imagenet-sketch"]
VALIDATION = 2501  # more than the bundle has


def picture(number):
    pixels = np.random.default_rng(number).integers(256, size=(8, 8, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(saved := io.BytesIO(), "JPEG")
    return saved.getvalue()


def pictures(pattern, classes):
    return {pattern.format(name, i): picture(i) for name in classes for i in range(3)}


@pytest.fixture
def command(server, load_tiny, tmp_path, monkeypatch):
    """Offers every set but ImageNet-A. The kernels run a copy of the project, which takes the new records."""
    meta, kit, wnids = io.BytesIO(), "ILSVRC2012_devkit_t12/data", ["n01498041", "n12267677"]
    savemat(meta, {"synsets": np.array([*enumerate(wnids, 1)], [("ILSVRC2012_ID", "O"), ("WNID", "O")])[:, None]})
    truth = b"".join(b"%d\n" % (1 + i % 2) for i in range(VALIDATION))
    server.offer(
        "imagenet",
        {f"{kit}/meta.mat": meta.getvalue(), f"{kit}/ILSVRC2012_validation_ground_truth.txt": truth},
        {f"ILSVRC2012_val_{i + 1:08}.JPEG": picture(i % 50) for i in range(VALIDATION)},
    )
    server.offer("imagenetv2", pictures("imagenetv2-matched-frequency-format-val/{}/{}.jpeg", (2, 10)))
    for name, folder in ("imagenet-r", "imagenet-r"), ("imagenet-a", "imagenet-a"), ("imagenet-sketch", "sketch"):
        server.offer(name, pictures(folder + "/{}/{}.jpg", wnids))
    domains = [f"{domain}/{name}" for domain in DATASETS["pacs"].splits for name in ("dog", "horse")]
    server.offer("pacs", pictures(DATASETS["pacs"].source.unpacks_as + "/{}/{}.jpg", domains))
    birds = {"metadata.csv": b"img_filename,y,split,place\na/1.jpg,0,2,1\n", "a/1.jpg": picture(0)}
    server.offer("waterbirds", {f"{DATASETS['waterbirds'].source.folder}/{name}": x for name, x in birds.items()})
    cub = {"images.txt": b"1 001.Gull/1.jpg", "train_test_split.txt": b"1 0", "bounding_boxes.txt": b"1 0 0 6 6"}
    cub["images/001.Gull/1.jpg"] = picture(0)
    server.offer("cub", {f"CUB_200_2011/{name}": content for name, content in cub.items()})
    server.offer("flowers102", {"labels": [[1]]}, {"tstid": [[1]]}, {"jpg/image_00001.jpg": picture(0)})
    server.offer("eurosat", pictures("2750/{}/{}.jpg", ["River"]))
    server.withheld = server.bodies.pop("imagenet-a.tar")

    (model := tmp_path / "model").mkdir()
    save_file(load_tiny("tiny-gelu").model.state_dict(), model / "open_clip_model.safetensors")
    (model / "open_clip_config.json").write_text(json.dumps({"model_cfg": open_clip.get_model_config("tiny-gelu")}))
    for folder in "pclip", "data":
        shutil.copytree(paths.PROJECT / folder, tmp_path / "project" / folder)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "project"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "few.toml").write_text('art = ["", "drawn"]\nquality = ["", "blurry"]')
    typed = {"model": f"local-dir:{model}", "vocabulary": "few.toml", "draws": "2"}
    return ["full", "--out", "site", *(word for pair in typed.items() for word in ("-p", *pair))]


def test_it_says_what_it_needs_and_refuses_a_small_disk_before_any_download(command, server, capsys, monkeypatch):
    assert main([*command, "--plan"]) == 0
    assert "20.9 GB left to download, which takes 41.8 GB" in (said := capsys.readouterr().out)
    assert "hours here" in said
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=3e10))
    assert main(command) == 1
    assert "has 30.0 GB free, and needs 41.8" in capsys.readouterr().err
    assert server.requests == 0


@pytest.mark.slow
@pytest.mark.skipif(not SITE.exists(), reason="needs make book")
def test_it_fills_every_column_and_resumes_after_a_download_fails(command, server, tmp_path, capsys):
    def sizes():
        rows = results.select(results.read(tmp_path / "site" / "results.csv"), table="6", metric="accuracy")
        return rows.groupby("dataset")["n"].max().fillna(0)[["imagenet", *SHIFTED, "pacs-sketch"]].tolist()

    def records():
        return {path: path.stat().st_mtime_ns for path in (tmp_path / "project" / "data" / "results").iterdir()}

    shutil.copytree(SITE, tmp_path / "site")
    shipped = records()
    assert main(command) == 1
    assert "lacks your copy of imagenet-a," in capsys.readouterr().err
    assert sizes() == [VALIDATION, 6, 6, 0, 6, 6]

    server.bodies["imagenet-a.tar"], requests, made = server.withheld, server.requests, records()
    assert main(command) == 0
    assert (sizes(), server.requests) == ([VALIDATION, 6, 6, 6, 6, 6], requests + 1)
    assert shipped.items() < made.items() <= records().items()
    assert results.select(results.read(tmp_path / "site" / "results.csv"), claim="T2")["value"].notna().sum() == 2
