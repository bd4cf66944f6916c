"""From labels to the words of a prompt, in lists, folders and tables."""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

import pclip
from pclip import PclipError
from pclip.cli import main
from pclip.datasets.descriptions import for_classes, read_descriptions
from pclip.datasets.names import read_classes
from pclip.datasets.own import find_images, read_own
from pclip.datasets.vocabularies import read_factors
from pclip.errors import PclipWarning

NAMES = ["barn owl", "red kite"]


def written(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def sorted_into(folder, photo, labels):
    for label in labels:
        (folder / label).mkdir(parents=True)
        shutil.copy(photo, folder / label / "a.jpg")
    return folder


def class_of_each_folder(folder, classes=()):
    labels = read_own(folder, classes)[1]
    return {file.split("/")[0]: labels.classes[i] for file, i in zip(labels.files, labels.labels, strict=True)}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "17 017.barn_owl\n90 090.red_kite"),
        ("a.txt", "1. barn owl\n2) red kite"),
        ("a.txt", "0\tbarn owl\n1\tred kite"),
        ("a.txt", "12\tbarn owl\n57\tred kite"),
        ("a.txt", "0:barn owl\n1:red kite"),
        ("a.txt", "(1) barn owl\n(2) red kite"),
        ("a.txt", "class_0_barn_owl\nclass_1_red_kite"),
        ("a.txt", "n01000001 7 barn_owl\nn01000002 9 red_kite"),
        ("a.yaml", "nc: 2\nnames: [0-barn_owl, 1-red_kite]"),
        ("a.yaml", "{0: 'barn owl',\n 1: \"red kite\"}"),
        ("a.txt", "04_barn_owl\n12_red_kite"),
        ("a.txt", "barn_owl 0\nred_kite 1"),
        ("a.txt", "- BarnOwl\n- RedKite"),
        ("a.txt", "n01000001 barn owl, Tyto alba\nn01000002 red kite"),
        ("a.txt", "/b/barn/owl 7\n/r/red_kite 90"),
        ("a.yaml", "nc: 2\nnames:\n  0: barn owl\n  1: red_kite"),
        ("a.yml", "nc: 2\nnames: [barn owl, red kite]"),
        ("a.json", '{"9": "barn owl", "2": "red kite"}'),
        ("a.json", '{"barn_owl": 0, "red_kite": 1}'),
        ("a.json", '{"size": 3, "id2label": {"0": "barn owl", "1": "red kite"}}'),
        ("a.toml", 'classes = ["barn owl", "red kite"]'),
        ("a.csv", "```csv\nclass,notes\nbarn owl,pale\nred kite,large\n```"),
        ("a.csv", "label,name\nTyto,barn owl\nMilvus,red kite"),
    ],
)
def test_ids_stay_out_of_the_names(tmp_path, name, text):
    assert list(read_classes(written(tmp_path, name, text)).values()) == NAMES


def test_numbering_may_have_gaps_and_a_long_list_may_repeat_a_name():
    assert list(read_classes("1 owl,12 kite,90 tern").values()) == ["owl", "kite", "tern"]
    names = [*"abcdefghi", "crane", "crane"]
    assert list(read_classes(",".join(f"{i} {name}" for i, name in enumerate(names))).values()) == names


@pytest.mark.parametrize("typed", ["1 star,2 stars,3 stars", "Boeing 747,Airbus 320,Embraer 190"])
def test_numbers_that_tell_classes_apart_stay(typed):
    assert list(read_classes(typed).values()) == typed.split(",")


@pytest.mark.parametrize(
    "typed",
    ["1 euro,2 euro", "grade 0,grade 1", "747 jet,35 mm camera", "iPod,McDonald's,T-shirt", "3.5 inch disk,猫,🐕"],
)
def test_what_belongs_to_a_name_stays(typed):
    assert list(read_classes(typed).values()) == typed.split(",")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "class,notes", "no names under it"),
        ("a.txt", "17\n18", "'17' has no words"),
        ("a.txt", "class_0\nclass_1", "has no words"),
        ("a.txt", "n99999999\ncat", "has no words"),
        ("a.txt", "/m/011k07\n/m/0120dh", "has no words"),
        ("a.txt", "", "no class names in"),
        ("a.txt", '["cat", "dog"]', "JSON or Python"),
        ("a.txt", "{0: 'cat',\n 1: 'dog'}", "JSON or Python"),
        ("a.yaml", "nc: 2\nnames: ['0', '1']", "'0' has no words"),
        ("a.yaml", "train: images\nnc: 2", "no list of classes"),
        ("a.json", '{"id2label": {"0": "LABEL_0", "1": "LABEL_1"}}', "'LABEL_0' has no words"),
        ("a.yaml", "names: [a", "must be UTF-8 YAML"),
        ("a.json", '{"a": {"b": 1}}', "no list of names"),
    ],
)
def test_a_list_without_names_is_refused(tmp_path, name, text, message):
    with pytest.raises(PclipError, match=message):
        read_classes(written(tmp_path, name, text))


def test_folders_follow_the_same_rule(tmp_path, photos):
    expected = {"AnnualCrop": "annual crop", "n02051845": "pelican", "n02009912-egret": "egret"}
    expected |= {"n02012849-crane": "crane bird", "n03126707-crane": "construction crane"}
    expected |= {"n02113186-Cardigan": "Cardigan Welsh Corgi", "n02963159-cardigan": "cardigan"}
    assert class_of_each_folder(sorted_into(tmp_path, photos[0], expected)) == expected
    with pytest.raises(PclipError, match=r"'17' has no words.*--classes"):
        read_own(sorted_into(tmp_path, photos[0], ["17"]))


@pytest.mark.parametrize(
    ("labels", "name", "text"),
    [
        (["2", "010"], "a.json", '{"10": "red kite", "2": "barn owl"}'),
        (["n01000001", "n01000002-x"], "a.txt", "n01000002 red kite\nn01000001 barn owl, Tyto alba"),
        (["2", "1"], "a.txt", "1 red kite\n2 barn owl"),
        (["1", "0"], "a.yaml", "names: [red kite, barn owl]"),
        (["tyto", "MILVUS"], "a.csv", "label;name\nMilvus;red kite\nTyto;barn owl"),
        (["1_BarnOwl", "2_red_kite"], "a.txt", "red kite\nbarn owl"),
    ],
)
def test_a_list_names_the_folders(tmp_path, photos, labels, name, text):
    folder, classes = sorted_into(tmp_path / "set", photos[0], labels), read_classes(written(tmp_path, name, text))
    assert class_of_each_folder(folder, classes) == dict(zip(labels, NAMES, strict=True))


def test_a_mapping_in_python_may_merge_labels(tmp_path, photos, tiny):
    names = {1: "owl", 2: "kite", 3: "Owl"}
    data = pclip.load_data(sorted_into(tmp_path, photos[0], "123"), tiny, classes=names)
    assert (data.classes, data.labels.tolist()) == (("owl", "kite"), [0, 1, 0])
    assert pclip.Classifier(tiny, names).classes == ["owl", "kite"]
    with pytest.raises(PclipError, match="is no class"):  # a plain list does not say whether it counts from 0 or 1
        read_own(tmp_path, ["owl", "kite", "tern"])


def test_other_peoples_tables(tmp_path, photos):
    (tmp_path / "train").mkdir()
    for name in "a1.jpg", "b2.PNG":
        shutil.copy(photos[0], tmp_path / "train" / name)
    ids = written(tmp_path, "ids.csv", "id,Breed\na1,barn_owl\nb2,red_kite")
    hub = written(tmp_path, "metadata.csv", "file_name,label\ntrain/a1.jpg,barn owl\ntrain/b2.PNG,red kite")
    for _, labels in read_own(ids, columns=["id", "breed"]), read_own(hub):
        assert (labels.files.tolist(), list(labels.classes)) == (["train/a1.jpg", "train/b2.PNG"], NAMES)
    with pytest.raises(PclipError, match=r"--columns.*one-hot"):
        read_own(written(tmp_path, "hot.csv", "filename,owl,kite\na1.jpg,0,1"))
    shutil.copy(photos[0], tmp_path / "a1.png")
    with pytest.raises(PclipError, match=r"a1 could be a1\.png or train/a1\.jpg"):
        read_own(ids, columns=["id", "breed"])


@pytest.mark.parametrize("suffix", ["json", "yaml"])
def test_descriptions_and_factors_by_extension(tmp_path, suffix):
    path = written(tmp_path, f"a.{suffix}", json.dumps({"BarnOwl": ["no", "pale"]}))
    assert for_classes(read_descriptions(path), ["barn owl"]) == [["no", "pale"]]
    assert read_factors(str(path)) == [pclip.Factor("BarnOwl", ["no", "pale"])]


def test_an_unreadable_subfolder_is_named_and_is_no_class(tmp_path, photos, monkeypatch):
    sorted_into(tmp_path, photos[0], ["kite", "lost+found", "owl"])
    listing, errors = Path.iterdir, []

    def iterdir(path):  # permissions would not stop root
        if path.name == "lost+found":
            raise PermissionError(13, "Permission denied")
        return listing(path)

    monkeypatch.setattr(Path, "iterdir", iterdir)
    assert read_own(tmp_path, on_error=errors.append)[1].classes == ("kite", "owl")
    assert list(map(str, errors)) == [f"The folder {tmp_path / 'lost+found'} cannot be read: Permission denied."]
    with pytest.raises(PclipError, match="Permission denied"):
        find_images([tmp_path])
    assert len(find_images(sorted(tmp_path.glob("*")), errors.append)) == len(errors) == 2  # as a shell gives `*`


def test_embed_goes_on_past_an_unreadable_subfolder(tmp_path, photos, tiny_backbones, monkeypatch, capsys):
    listing = Path.iterdir
    monkeypatch.setattr(Path, "iterdir", lambda path: listing(path / "gone" if path.name == "lost+found" else path))
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", Image.MAX_IMAGE_PIXELS)
    assert main(["embed", str(sorted_into(tmp_path, photos[0], ["kite", "lost+found", "owl"]))]) == 1
    out, err = capsys.readouterr()
    assert (out.startswith("2 images"), "lost+found cannot be read" in err) == (True, True)


def test_another_script_is_pointed_out(tiny, recwarn):
    pclip.Classifier(tiny, ["crème brûlée", "β blocker"])
    assert not recwarn
    with pytest.warns(PclipWarning, match="'кошка' are not in the Latin script"):
        pclip.Classifier(tiny, ["dog", "кошка"])
