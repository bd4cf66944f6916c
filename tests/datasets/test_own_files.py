"""Class lists, tables and folders as people really save them."""

import csv
import io
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pclip import PclipError
from pclip.datasets.names import read_names
from pclip.datasets.own import find_images, read_own
from pclip.datasets.sheets import read_table

NAMES = ["cat", "NA", "golden retriever"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "cat\nNA\ngolden retriever"),
        ("a.txt", "\ufeff cat \r\n\r\nNA\r\n \r\ngolden retriever\r\n\r\n"),
        ("a.txt", "cat, NA, golden retriever\n"),
        ("a.txt", "# my pets\nClasses:\ncat\nNA\ngolden retriever"),
        ("a.CSV", "cat;NA;golden retriever;;\r\n"),
        ("a.csv", 'Name\r\n"cat"\r\nNA\r\ngolden retriever'),
        ("a.csv", "My pets, 2027;;\r\n;;\r\nClass;;\r\ncat;;\r\nNA;;\r\ngolden retriever;;\r\n"),
        ("a.csv", "sep=;\nMy pets\nid;CLASS_NAME ;note\n1;cat;a, b\n2;NA\n3;golden retriever;\n"),
        ("a.csv", "My classes;;\n;;\ncat;;\nNA;;\ngolden retriever;;"),
        ("a.txt", "Class list\ncat;NA;golden retriever"),
        ("a.txt", "cat\n\nNA\ngolden retriever"),
        ("a.csv", "class,name\n0,cat\n1,NA\n2,golden retriever"),
        ("a.json", '["cat", "NA", "golden retriever"]'),
        ("a.tsv", "id\tlabel\n1\tcat\n2\tNA\n3\tgolden retriever\n"),
    ],
)
def test_class_lists(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_names(str(tmp_path / name)) == NAMES


def test_awkward_names_survive(tmp_path):
    names = ["crane, the bird", 'a 12" disc', "{class}", "猫", "label"]
    (tmp_path / "a.txt").write_text("\n".join(names), encoding="utf-8")
    with (tmp_path / "a.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([name] for name in names)
    assert read_names(str(tmp_path / "a.txt")) == read_names(str(tmp_path / "a.csv")) == names
    assert read_names('"crane, the bird", a 12" disc,{class},猫 ,label,') == names
    for text in "cat, tabby;dog", "class\ncat, tabby\ndog":  # as Excel saves them where semicolons part the cells
        (tmp_path / "a.csv").write_text(text)
        assert read_names(str(tmp_path / "a.csv")) == ["cat, tabby", "dog"]
    assert len(read_names(",".join(f"class {i}" for i in range(999)))) == 999


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"1,cat\n2,dog\n", "several columns"),
        (b"bottle\nlabel\ncap\n", "a header or a class"),
        (b"playground\nlibrary\nclass\ngym\n", "a header or a class"),
        (b"Pets\n\ncat\ndog\n", "a title or a class"),
        (b'class\n"cat\nbig"\ndog\n', "left open"),
        ("chat\nécureuil".encode("cp1252"), "not UTF-8"),
        ("cat\ndog".encode("utf-16"), "not UTF-8"),
        (None, "no file"),
    ],
)
def test_an_ambiguous_list_names_the_cause(tmp_path, content, message):
    if content:
        (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(PclipError, match=message):
        read_names(str(tmp_path / "a.csv"))


cells = st.text('ab ,;"é{=', min_size=1, max_size=6).map(str.strip).filter(bool)


@given(st.lists(st.tuples(cells, cells), max_size=4), st.sampled_from(",;\t"), st.booleans())
def test_any_table_that_a_spreadsheet_writes(tmp_path_factory, rows, separator, title):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        [*[["Photos", ""], []] * title, [" Label", "PATH"], *rows, ["", ""]]
    )
    (path := tmp_path_factory.getbasetemp() / "table.csv").write_bytes(text.getvalue().encode("utf-8-sig"))
    assert [(row["label"], row["path"]) for _, row in read_table(path, ["path", "label"])] == rows


def test_a_table_of_images(tmp_path):
    (path := tmp_path / "t.csv").write_text(
        "path;label;Group\na\\x.jpg;Sea_lion;Day\n./b.jpg;NA;day\nc.jpg; sea lion;night"
    )
    folder, labels = read_own(path)
    assert (folder, labels.files.tolist()) == (tmp_path, ["a/x.jpg", "b.jpg", "c.jpg"])
    assert [labels.classes[i] for i in labels.labels] == ["Sea lion", "NA", "Sea lion"]
    assert labels.groups.tolist() == ["Day", "Day", "night"]
    assert read_own(path, ["seal", "sea lion", "NA"])[1].labels.tolist() == [1, 2, 1]
    with pytest.raises(PclipError, match=r"a/x\.jpg is no class.*Did you mean 'sea lions'"):
        read_own(path, ["sea lions", "NA"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,label\na,b", "header row that names path and label"),
        ("path,label\n", "no rows"),
        ("path,label\na,cat\nb,", "line 3 has no label"),
        ("path,label,group\na,cat,x\nb,dog", "line 3 has no group"),
        ("path,label\na,cat\n./a,dog", "twice, on lines 2 and 3"),
        ("path,label\na,crane, the bird", "line 2 has more cells"),
        ('path,label\na,"cat\nb,dog\nc,dog', "quotation mark"),
        ("path,label\na,cat\nb,CAT", "only the class"),
    ],
)
def test_a_broken_table_names_the_cause(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(PclipError, match=message):
        read_own(tmp_path / "t.csv")


def test_class_folders_and_what_systems_leave_in_them(tmp_path, photos):
    for file in "golden_retriever/deep/Été 1.JPG", "cat/a.HEIC", "cat/._a.jpg", "cat/Thumbs.db", "__MACOSX/cat/b.jpg":
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(photos[0], tmp_path / file)
    (tmp_path / ".DS_Store").touch()
    (tmp_path / "fox").mkdir()
    (tmp_path / "cat" / "loop").symlink_to(tmp_path)
    _, labels = read_own(tmp_path)
    assert labels.classes == ("cat", "fox", "golden retriever")
    assert (labels.files.tolist(), labels.labels.tolist()) == (
        ["cat/a.HEIC", "golden_retriever/deep/Été 1.JPG"],
        [0, 2],
    )
    assert [path.name for path in find_images(sorted((tmp_path / "cat").glob("*.*")))] == ["a.HEIC"]
    with pytest.raises(PclipError, match="no images in"):
        find_images([tmp_path / "fox"])
    shutil.copy(photos[0], tmp_path / "loose.jpg")
    with pytest.raises(PclipError, match=r"loose\.jpg has no label"):
        read_own(tmp_path)


def test_splits_are_not_taken_for_classes(tmp_path, photos):
    for split in "train", "Val":
        shutil.copytree(photos[0].parent, tmp_path / split / "cat")
    with pytest.raises(PclipError, match="splits, and not classes"):
        read_own(tmp_path)
