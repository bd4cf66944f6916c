"""Miniature archives in the official layouts, served from loopback."""

import io

import numpy as np
import pytest
from scipy.io import savemat

from pclip import PclipError
from pclip.cli import main
from pclip.datasets.downloads import download
from pclip.datasets.registry import DATASETS
from pclip.datasets.splits import open_split

R_FILES = {"imagenet-r/n01443537/art_0.jpg": b"a", "imagenet-r/README.txt": b"read me"}


def named(dataset, split="test"):
    folder, labels = open_split(dataset, split)
    pairs = zip(labels.files, labels.labels, strict=True)
    return len(labels.classes), {(folder / file).read_bytes(): (label, labels.classes[label]) for file, label in pairs}


def files_in(folder):
    return sorted(path.name for path in folder.rglob("*") if path.is_file())


def test_v2_folders_are_indices_and_do_not_sort_as_text(server):
    server.offer("imagenetv2", {f"imagenetv2-matched-frequency-format-val/{i}/f.jpeg": b"%d" % i for i in (2, 10, 999)})
    download("imagenetv2")
    assert named("imagenetv2") == (
        1000,
        {b"2": (2, "great white shark"), b"10": (10, "brambling"), b"999": (999, "toilet paper")},
    )


@pytest.mark.parametrize(
    ("dataset", "first", "last", "names"),
    [
        ("imagenet-r", "n01443537", "n12267677", ("goldfish", "acorn")),
        ("imagenet-a", "n01498041", "n12267677", ("stingray", "acorn")),
    ],
)
def test_r_and_a_have_200_classes_even_if_most_are_absent(server, dataset, first, last, names):
    server.offer(
        dataset,
        {f"{dataset}/{first}/0.1_a b _ c.jpg": b"a", f"{dataset}/{last}/x.jpg": b"z", f"{dataset}/README.txt": b""},
    )
    download(dataset)
    assert named(dataset) == (200, {b"a": (0, names[0]), b"z": (199, names[1])})


def test_flowers_labels_and_splits_count_from_one(server, root):
    splits = {"trnid": [[2]], "valid": [[2]], "tstid": [[4, 3, 1]]}
    images = {f"jpg/image_{i:05}.jpg": b"%d" % i for i in (1, 2, 3)}  # the copy lacks the fourth
    server.offer("flowers102", {"labels": [[102, 5, 1, 7]]}, splits, images)
    assert download("flowers102") == download("flowers102") == root / "flowers-102"
    assert named("flowers102") == (102, {b"1": (101, "blackberry lily"), b"3": (0, "pink primrose")})
    (root / "flowers-102" / "setid.mat").write_bytes(b"")
    with pytest.raises(PclipError, match="Cannot read Flowers102's labels"):
        open_split("flowers102", "test")


def test_eurosat_has_the_authors_names(server):
    server.offer("eurosat", {"2750/SeaLake/SeaLake_1.jpg": b"a", "2750/Highway/Highway_1.jpg": b"b"})
    download("eurosat")
    assert named("eurosat") == (10, {b"a": (9, "lake or sea"), b"b": (3, "highway or road")})


def test_a_class_outside_the_label_space_is_named(server):
    server.offer("imagenet-r", {"imagenet-r/n01440764/tench.jpg": b"a"})
    download("imagenet-r")
    with pytest.raises(PclipError, match="n01440764 is not named after a class"):
        open_split("imagenet-r", "test")


def test_sketch_and_pacs_are_zips_whose_images_are_counted(server, root):
    sketch = {"sketch/n01443537/sketch_0.JPEG": b"a"}
    server.offer("imagenet-sketch", sketch, images=2)
    with pytest.raises(PclipError, match="should hold 2 images under sketch, and has 1"):
        download("imagenet-sketch")
    assert not (root / "sketch").exists()
    server.offer("imagenet-sketch", sketch, images=1)
    server.offer("pacs", {f"{DATASETS['pacs'].source.unpacks_as}/cartoon/horse/pic_001.jpg": b"h"}, images=1)
    assert main(["data", "download", "ImageNet-Sketch", "pacs"]) == 0
    assert named("imagenet-sketch") == (1000, {b"a": (1, "goldfish")})
    assert named("pacs", "cartoon") == (7, {b"h": (4, "horse")})


def test_imagenet_is_sorted_by_its_development_kit_beside_a_training_split(server, root):
    meta, kit = io.BytesIO(), "ILSVRC2012_devkit_t12/data"
    synsets = np.array([(1, "n15075141"), (2, "n01443537")], [("ILSVRC2012_ID", "O"), ("WNID", "O")])
    savemat(meta, {"synsets": synsets[:, None]})
    labels = {f"{kit}/meta.mat": meta.getvalue(), f"{kit}/ILSVRC2012_validation_ground_truth.txt": b"2\n1\n"}
    server.offer("imagenet", labels, {f"ILSVRC2012_val_0000000{i}.JPEG": b"%d" % i for i in (1, 2)})
    (root / "imagenet" / "train").mkdir(parents=True)
    download("imagenet")
    assert named("imagenet", "val") == (1000, {b"1": (1, "goldfish"), b"2": (999, "toilet paper")})
    assert (root / "imagenet" / "train").exists()


def test_an_interrupted_download_leaves_nothing_and_can_be_repeated(server, root):
    server.offer("imagenet-r", R_FILES)
    server.cut_at = 700
    with pytest.raises(PclipError, match="did not finish"):
        download("imagenet-r")
    assert not files_in(root)
    server.cut_at = None
    assert files_in(download("imagenet-r")) == ["README.txt", "art_0.jpg"]


@pytest.mark.parametrize(
    ("dataset", "body", "message"),
    [
        ("imagenet-r", b"\n<!DOCTYPE html><title>Sign in</title>", "sent a web page"),
        ("imagenet-sketch", b"<html>Quota exceeded</html>", "sent a web page"),
        ("imagenet-r", b"something else", "does not have the checksum"),
        ("imagenet-r", None, "404"),
    ],
)
def test_something_else_in_the_archives_place(server, root, dataset, body, message):
    server.offer(dataset, R_FILES)
    server.bodies = dict.fromkeys(server.bodies, body)
    with pytest.raises(PclipError, match=message):
        download(dataset)
    assert not files_in(root)


@pytest.mark.parametrize("dataset", ["imagenet-r", "imagenet-sketch"])
@pytest.mark.parametrize("name", ["../../escaped.jpg", "a/../../escaped.jpg", "..\\escaped.jpg", "{}/escaped.jpg"])
def test_a_member_that_points_outside_its_folder(server, root, dataset, name):
    server.offer(dataset, R_FILES | {name.format(root.parent): b"x"})
    with pytest.raises(PclipError, match="points outside its folder"):
        download(dataset)
    assert files_in(root.parent) == list(server.bodies)


def test_a_users_own_files_are_named_and_kept(server, root):
    server.offer("imagenet-r", R_FILES)
    for path, message in {"downloads/imagenet-r.tar": "checksum", "imagenet-r/flat.jpg": "Move it aside"}.items():
        (root / path).parent.mkdir(parents=True)
        (root / path).write_text("mine")
        with pytest.raises(PclipError, match=message):
            download("imagenet-r")
        assert (root / path).read_text() == "mine"


def test_a_link_is_refused(server, root):
    server.offer("imagenet-r", {"imagenet-r/out": str(root.parent), "imagenet-r/out/escaped.jpg": b"x"})
    with pytest.raises(PclipError, match="a link"):
        download("imagenet-r")
    assert files_in(root.parent) == ["imagenet-r.tar"]


def test_an_archive_saved_by_hand_is_used_and_a_copy_is_left_alone(server, root, capsys):
    server.offer("imagenet-r", R_FILES)
    (root / "downloads").mkdir(parents=True)
    (root / "downloads" / "imagenet-r.tar").write_bytes(server.bodies["imagenet-r.tar"])
    (download("imagenet-r") / "README.txt").write_text("my notes")
    assert (download("imagenet-r") / "README.txt").read_text() == "my notes"
    assert server.requests == 0
    assert main(["data", "list"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines() if "present" in line] == ["imagenet-r"]
