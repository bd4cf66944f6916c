import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pclip import PclipError
from pclip.datasets import cub
from pclip.datasets.splits import dataset_and_split, open_split, sample_rows


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n") + ",,,,\r\n\r\n",
        lambda text: text.replace(",", ";"),
        lambda text: text.replace("img_filename,y", " IMG_Filename ,Y").replace("/", "\\"),
    ],
)
def test_waterbirds_however_its_table_was_saved(miniature, resave):
    path = miniature / "metadata.csv"
    path.write_bytes(resave(path.read_text()).encode())
    folder, labels = open_split("waterbirds", "test")
    assert folder == miniature
    assert labels.files.tolist() == ["birds/chelsea.jpg", "birds/coffee.jpg", "birds/rocket.jpg"]
    assert labels.labels.tolist() == [0, 1, 1]
    assert labels.groups.tolist() == ["landbird on water", "waterbird on water", "waterbird on land"]


@pytest.mark.parametrize(("old", "new", "message"), [("place", "spot", "place"), ("1,2,0", "2,2,0", "rocket.jpg")])
def test_a_broken_table_is_named(miniature, old, new, message):
    path = miniature / "metadata.csv"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(PclipError, match=f"metadata.csv.*{message}"):
        open_split("waterbirds", "test")


def test_what_is_absent_is_named(miniature):
    with pytest.raises(PclipError, match=r"pclip data download imagenet.*https://image-net.*PCLIP_DATA"):
        open_split("imagenet", "val")
    with pytest.raises(PclipError, match="No images of the val split"):
        open_split("waterbirds", "val")


def test_imagenet_indices_come_from_the_full_list(miniature):
    for file in "n15075141/a.JPEG", "n01443537/b.JPEG", "n01443537/._b.JPEG":
        path = miniature.parent / "imagenet" / "val" / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    _, labels = open_split("imagenet", "val")
    assert labels.labels.tolist() == [999, 1]
    assert labels.classes[1] == "goldfish"


def test_the_real_minority_groups(sample):
    _, labels = sample("waterbirds", "train")
    assert [np.sum(labels.groups == group) for group in ("landbird on water", "waterbird on land")] == [184, 56]


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        (" ImageNet", ("imagenet", "val")),
        ("imagenet-sketch", ("imagenet-sketch", "test")),
        ("PACS-photo", ("pacs", "photo")),
        ("waterbirds-train", ("waterbirds", "train")),
    ],
)
def test_names_as_typed(name, parts):
    assert dataset_and_split(name) == parts


@given(st.sampled_from(["imagenet", "pacs"]), st.integers(1, 60), st.integers(1, 60))
def test_a_sample_of_a_sample_is_the_smaller_sample(dataset, first, second):
    files = np.array([f"class {i // 10}/{i}.jpg" for i in range(50)])
    bundled = files[sample_rows(dataset, files, first)]
    twice = bundled[sample_rows(dataset, bundled, second)]
    assert twice.tolist() == files[sample_rows(dataset, files, min(first, second))].tolist()
    assert len(twice) == min(first, second, 50)


def test_a_set_that_is_sorted_by_class_is_sampled_across_classes():
    files = np.array([f"class {i // 100}/{i}.jpg" for i in range(700)])
    assert set(sample_rows("pacs", files, 70) // 100) == set(range(7))


def test_boxes_are_matched_by_image_id(miniature):
    with pytest.raises(PclipError, match="pclip data download cub"):
        cub.boxes()
    (folder := miniature.parent / "CUB_200_2011").mkdir()
    (folder / "images.txt").write_text("1 a/x.jpg\r\n2 b/y.jpg\r\n\r\n")
    (folder / "bounding_boxes.txt").write_text("2 5.0 6.0 7.0 8.0\n1 1.0 2.0 3.0 4.0\n")
    assert {file: box.tolist() for file, box in cub.boxes().items()} == {
        "a/x.jpg": [1, 2, 3, 4],
        "b/y.jpg": [5, 6, 7, 8],
    }
