import re
import shutil

import pytest
from PIL import Image

from pclip import PclipError
from pclip.datasets import cub
from pclip.datasets.descriptions import for_classes, read_descriptions
from pclip.datasets.downloads import download
from pclip.datasets.splits import open_split


@pytest.mark.parametrize("edition", ["txt", "csv"])
def test_both_editions_of_celeba(toy_celeba, edition):
    toy_celeba(edition)
    folder, labels = open_split("celeba", "test")
    assert [file[-10:] for file in labels.files] == [f"{i:06}.jpg" for i in range(1, 9)]
    assert labels.labels.tolist() == [0, 1, 1, 0] * 2
    assert labels.groups[:4].tolist() == ["not blond, male", "blond, female", "blond, male", "not blond, female"]
    assert (folder / labels.files[0]).exists()


def test_celeba_says_what_it_lacks(toy_celeba, tmp_path, monkeypatch):
    (toy_celeba("txt") / "list_attr_celeba.txt").unlink()
    with pytest.raises(PclipError, match=r"needs list_attr_celeba\.txt or"):
        open_split("celeba", "test")
    monkeypatch.setenv("PCLIP_DATA", str(tmp_path / "empty"))
    with pytest.raises(PclipError, match="Kaggle or WILDS"):
        download("celeba")


def test_the_official_cub_is_cropped_on_first_use(tmp_path, monkeypatch, photos):
    monkeypatch.setenv("PCLIP_DATA", str(tmp_path))
    folder, files = tmp_path / "CUB_200_2011", ["002.Blue_Jay/a.jpg", "001.Least_Tern/b.jpg", "001.Least_Tern/c.jpg"]
    for file in files:
        (folder / "images" / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(photos[0], folder / "images" / file)
    (folder / "images.txt").write_text("".join(f"{i} {file}\n" for i, file in enumerate(files, 1)))
    (folder / "train_test_split.txt").write_text("1 0\n2 0\n3 1\n")
    (folder / "bounding_boxes.txt").write_text("1 10 20 30 40\n2 441 0 50 60\n3 0 0 5 5\n")
    cropped, labels = open_split("cub", "test")
    assert (labels.classes, labels.labels.tolist()) == (("Least Tern", "Blue Jay"), [1, 0])
    assert [Image.open(cropped / file).size for file in labels.files] == [(30, 40), (10, 60)]


@pytest.mark.parametrize("place", [".", "..", "../.."])
def test_attribute_descriptions_name_only_the_strongest_colours(tmp_path, monkeypatch, place):
    monkeypatch.setenv("PCLIP_DATA", str(tmp_path))
    (folder := tmp_path / "CUB_200_2011" / "attributes").mkdir(parents=True)
    names = ["has_size::small", *(f"has_wing_color::c{i}" for i in range(10))]
    (folder / place / "attributes.txt").write_text("".join(f"{i} {name}\n" for i, name in enumerate(names, 1)))
    (folder / "class_attribute_labels_continuous.txt").write_text("99 0 1 2 3 4 5 6 7 8 9\n")
    (folder.parent / "classes.txt").write_text("1 001.Blue_Jay\n")
    texts = cub.attribute_descriptions()["Blue Jay"]
    assert len({frozenset(re.findall(r"c\d", text)) for text in texts}) == 12
    assert all(re.fullmatch(r"c[2-9] wings, c[2-9] wings and c[2-9] wings", text) for text in texts)


@pytest.mark.parametrize("name", ["model-written", "attributes"])
def test_every_species_has_eight_descriptions_that_do_not_name_it(name):
    descriptions = read_descriptions(name)
    assert len(descriptions) == 200
    for species, texts in descriptions.items():
        assert len(set(texts)) >= 8
        assert not re.search(rf"\b{species.split()[-1]}\b", " ".join(texts), re.IGNORECASE)


def test_a_users_descriptions(tmp_path):
    (path := tmp_path / "mine.toml").write_text('BLUE_JAY = [" a crest "]\r\n', encoding="utf-8-sig")
    assert for_classes(read_descriptions(path), ["Blue Jay"]) == [["a crest"]]
    with pytest.raises(PclipError, match="'robin'"):
        for_classes(read_descriptions(path), ["Blue Jay", "robin"])
    path.write_text("jay = 3")
    with pytest.raises(PclipError, match="needs a list"):
        read_descriptions(path)
