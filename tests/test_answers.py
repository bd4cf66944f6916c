"""What `predict`, `classify`, `evaluate` and `audit` give a user to act on."""

import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

from pclip import Classifier, PclipError, inference, textspace
from pclip import classifier as module
from pclip.cli import main
from pclip.report.output import as_json
from pclip.study import embeddings

NAMES = ["cat", "cup", "<b>rocket", "dog", "tree", "ship"]
STEM = "a photo of a {class}."


@pytest.fixture
def pictures(photos):
    return [Image.open(photo).rotate(angle) for photo in photos for angle in (0, 90, 180, 270)]


@pytest.fixture
def run(tiny, pictures, tmp_path, monkeypatch, capsys):
    """Runs a command beside `set/`, whose folders are numbers, and `names.json`. It returns the table printed."""
    monkeypatch.setattr(embeddings, "model", lambda *_: tiny)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", Image.MAX_IMAGE_PIXELS)
    monkeypatch.chdir(tmp_path)
    for i, picture in enumerate(pictures):
        Path(f"set/{i // 2}").mkdir(parents=True, exist_ok=True)
        picture.save(f"set/{i // 2}/{i % 2}.png", compress_level=0)
    Path("names.json").write_text(json.dumps(dict(enumerate(NAMES))))

    def run(command, *more):
        status, (out, err) = (
            main([*command.split(), *more, "--classes", "names.json", "--format", "csv"]),
            capsys.readouterr(),
        )
        return err if status else pd.read_csv(io.StringIO(out), keep_default_na=False)

    return run


def cosines(clip, pictures, stem=STEM):
    return (clip.encode_images(pictures) @ clip.encode_text(stem.replace("{class}", name) for name in NAMES).T).numpy()


def test_the_best_few_every_probability_and_a_floor(tiny, pictures, monkeypatch):
    monkeypatch.setattr(inference, "BLOCK_SIZE", 30)
    similar = cosines(tiny, pictures)
    order, chances = np.argsort(-similar), torch.tensor(similar * tiny.logit_scale).softmax(1).numpy()
    floor = np.median(similar.max(1))
    rows = Classifier(tiny, NAMES, templates=STEM).predict(pictures, top=9, probabilities=True, min_similarity=floor)
    assert rows["label"].tolist() == [NAMES[each.argmax()] if each.max() > floor else "" for each in similar]
    assert rows["label_6"].tolist() == [NAMES[i] for i in order[:, 5]]
    assert np.allclose(rows[["similarity", "similarity_2"]], np.sort(similar)[:, [-1, -2]], atol=1e-5)
    assert np.allclose(rows[[f"p({name})" for name in NAMES]], chances, atol=1e-4)


@pytest.mark.parametrize("held", [0, 1000])
def test_balancing_in_blocks_is_balancing_whole(tiny, pictures, monkeypatch, held):
    classifier = Classifier(tiny, NAMES, templates=STEM, balance=True)
    whole = classifier.infer(tiny.encode_images(pictures)).log_class.exp()
    monkeypatch.setattr(inference, "BLOCK_SIZE", 30)
    monkeypatch.setattr(module, "HELD_TO_BALANCE", held)
    assert np.allclose(classifier.predict(pictures, probabilities=True).iloc[:, 3:], whole, atol=1e-4)


def test_arrays_and_open_files_are_images(tiny, photos):
    classifier, array = Classifier(tiny, NAMES, templates=STEM, crops=2), np.asarray(Image.open(photos[0]))
    expected = classifier.predict(np.array([str(photos[0])]))["probability"][0]
    with photos[0].open("rb") as file:
        for images in array, array / 255, np.stack([array] * 2), file, [io.BytesIO(photos[0].read_bytes()), array]:
            assert np.allclose(classifier.predict(images)["probability"], expected, atol=1e-3)
        assert classifier.predict(file)["path"][0] == str(photos[0])
    for bad, message in (array.T, "height, width"), (file, "open for reading"), (io.BytesIO(), "is empty"), (7, "int"):
        with pytest.raises(PclipError, match=message):
            classifier.predict(bad)


def test_a_saved_classifier_gives_the_same_answers_and_needs_the_same_weights(tiny, load_tiny, pictures, tmp_path):
    texts = {"subclasses": {"pet": ["cat", "dog"]}, "descriptions": {name: ["fur"] for name in ("cat", "dog", "cup")}}
    options = {"temperature": np.float32(2), "top_k": 2, "ignore": ["day", "night"], "crops": 2}
    first = Classifier(tiny, ["pet", "cup"], "illumination", **texts, **options)
    first.save(path := tmp_path / "pets.pclip")
    second = Classifier.load(path, load_tiny())
    assert second.settings() == first.settings()
    pd.testing.assert_frame_equal(second.predict(pictures[:2], top=2), first.predict(pictures[:2], top=2))
    assert json.loads(np.load(path, allow_pickle=False)["header"].item())["version"] == 1
    with pytest.raises(PclipError, match="weights are not those"):
        Classifier.load(path, load_tiny(seed=1))
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(PclipError, match="damaged"):
        Classifier.load(path, tiny)


@pytest.mark.parametrize("option", [{"top_k": 2}, {"temperature": 3}, {"generic": "thing"}, {"method": "one-step"}])
def test_an_option_that_would_do_nothing_is_refused(tiny, option):
    with pytest.raises(PclipError, match="needs factors"):
        Classifier(tiny, NAMES, **option)
    assert Classifier(tiny, NAMES, "art", **option).with_factors([]).factors == []


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("classify set --temperature 2", "needs --factors"),
        ("classify set --min-similarity 25", "is a cosine"),
        ("audit --template {class}", "needs --images"),
        ("evaluate set --columns a,b", "is a folder"),
        ("evaluate set --predictions names.json", "would replace"),
    ],
)
def test_commands_refuse_in_one_line(run, command, message):
    error = run(command)
    assert (message in error, error.count("\n")) == (True, 1)


def test_evaluate_says_where_the_classifier_fails(run, tiny, pictures):
    rows = run("evaluate set --draws 2 --predictions p.csv --report r.html --template", STEM)
    order, labels = np.argsort(-cosines(tiny, pictures)), np.arange(12) // 2
    right = pd.Series(100 * (order[:, 0] == labels)).groupby(np.array(NAMES)[labels]).mean()
    plain = dict(list(rows[rows["method"] == "single template"].groupby("metric")))
    assert pd.read_csv("p.csv")["prediction"].tolist() == [NAMES[i] for i in order[:, 0]]
    assert plain["class_accuracy"].set_index("group")["value"].to_dict() == right.to_dict()
    assert right[plain["worst_group"]["worst"].item()] == right.min()
    assert plain["top_5_accuracy"]["value"].item() == pytest.approx(100 * (order[:, 5] != labels).mean(), abs=0.01)
    for row in plain["confusion"].itertuples():
        assert row.value == 100 * (order[labels == NAMES.index(row.group), 0] == NAMES.index(row.taken_for)).mean()
    page = Path("r.html").read_text()
    assert (page.count("<img"), "<b>rocket" in page) == ((order[:, 0] != labels).sum(), False)
    assert "<dt>factors</dt><dd>background</dd>" in page


def test_every_probability_is_printed_to_a_few_digits(tiny, pictures):
    table = Classifier(tiny, NAMES, templates=STEM).predict(pictures[0], probabilities=True)
    assert json.loads(as_json(table))[0]["p(cat)"] == round(float(table["p(cat)"][0]), 6)


def test_the_contact_sheet_gives_no_probability_without_a_label(run):
    assert set(run("classify set --min-similarity 1 --report r.html --template", STEM)["label"]) == {""}
    page = Path("r.html").read_text()
    assert (page.count("<b>similarity: "), "runner-up" in page) == (12, False)


def test_audit_judges_the_classifier_that_was_asked_for(run, tiny, pictures):
    rows = run("audit --images set --template", stem := "{class} from above.").set_index("class")
    expected = textspace.expected_recall(torch.tensor(cosines(tiny, pictures, stem) * tiny.logit_scale))
    assert np.allclose(rows["score"][NAMES], expected, atol=1e-3)


def test_a_report_is_written_though_the_pipe_is_closed(run, monkeypatch):
    def closed(*_):
        raise BrokenPipeError

    assert list(run("classify set --report r.html --template", STEM)) == ["path", "label", "probability"]
    shutil.move("r.html", "first.html")
    monkeypatch.setattr("pclip.commands.images.show", closed)
    run("classify set --report r.html --template", STEM)
    assert (page := Path("r.html").read_text()) == Path("first.html").read_text()
    assert (page.count("runner-up: "), STEM in page, 'href="#class-0"' in page) == (12, True, True)


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on a file's size")
def test_unbuffered_output_that_is_cut_short_fails(tmp_path):
    code = (
        "import resource, sys; from pclip import cli; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)); "
        "cli.storage.list_data = lambda _: print('x' * 999, end=''); sys.exit(cli.main(['data', 'list']))"
    )
    with (tmp_path / "out").open("w") as file:
        done = subprocess.run([sys.executable, "-Bu", "-c", code], stdout=file, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "pclip: [Errno 27] File too large\n")
