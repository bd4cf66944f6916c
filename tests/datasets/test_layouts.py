import numpy as np
import pytest

from pclip import PclipError
from pclip.datasets.layouts import open_split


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
    with pytest.raises(PclipError, match=r"Download https://image-net.*PCLIP_DATA"):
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
