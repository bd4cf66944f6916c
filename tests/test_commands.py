"""classify, evaluate and audit, as a user types them."""

import io
import json
import os
import shutil
import socket
import subprocess
import sys

import pandas as pd
import pytest
import torch
from PIL import Image

import pclip
from pclip.cli import main
from pclip.study import embeddings, results

CLASSES = "cat,coffee,rocket"


@pytest.fixture
def run(b32, photos, tmp_path, monkeypatch, capsys):
    """Runs a command beside `photos/` and `sorted/`, and returns its status, output and errors."""
    monkeypatch.setattr(embeddings, "model", lambda *_: b32)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", Image.MAX_IMAGE_PIXELS)
    monkeypatch.chdir(tmp_path)
    shutil.copytree(photos[0].parent, "photos")
    for photo, name in zip(photos, ["cat", "cup_of_coffee", "rocket"], strict=True):
        (tmp_path / "sorted" / name).mkdir(parents=True)
        shutil.copy(photo, tmp_path / "sorted" / name)
    return lambda command, *more: (main([*command.split(), *more]), *capsys.readouterr())


def table(text):
    return pd.read_csv(io.StringIO(text), keep_default_na=False)


def one(rows, **columns):
    return results.one(results.as_table(rows), **columns)


def test_classify_agrees_with_stock_open_clip_whatever_the_company(run, b32, photos):
    status, out, _ = run(f"classify photos --classes {CLASSES} --format json")
    rows = json.loads(out)
    assert (status, [row["label"] for row in rows]) == (0, CLASSES.split(","))
    tokens = b32.tokenizer([f"a photo of a {name}." for name in ("cat", "lynx")])
    image, texts = b32.model.encode_image(b32.preprocess(Image.open(photos[0]))[None]), b32.model.encode_text(tokens)
    expected = (100 * torch.cosine_similarity(image, texts)).softmax(0).max().item()
    for paths in "photos", "photos/chelsea.jpg":
        first = table(
            run(f"classify {paths} --classes cat,lynx --format csv --template", "a photo of a {class}.")[1]
        ).iloc[0]
        assert first.probability == pytest.approx(expected, abs=0.01)


def test_bad_images_are_named_and_the_rest_classified(run, tmp_path):
    (tmp_path / "photos" / "a.jpg").touch()
    status, out, err = run(f"classify photos gone.png --classes {CLASSES} --factors Background --report r.html")
    assert (status, out.count("\n")) == (1, 4)
    assert out.split()[:4] == ["path", "label", "probability", "background"]
    assert "a.jpg is empty" in err
    assert "gone.png cannot be read" in err
    report = (tmp_path / "r.html").read_text()
    assert (report.count('src="data:image/jpeg'), report.count("<li>")) == (3, 2)


def test_names_stay_text(run, tmp_path):
    (tmp_path / "photos" / "chelsea.jpg").rename(tmp_path / '=<b onload="x">.jpg')
    (tmp_path / "f.toml").write_text('"@<i>" = ["+<script>"]')
    command = "classify --factors f.toml --report r.html --format csv --classes"
    out = run(command, "=<u>cat,rocket", '=<b onload="x">.jpg')[1]
    assert table(out).drop(columns="probability").to_dict("records") == [
        {"path": '\'=<b onload="x">.jpg', "label": "'=<u>cat", "'@<i>": "'+<script>"}
    ]
    assert not any(tag in (tmp_path / "r.html").read_text() for tag in ("<b on", "<u>", "<i>", "<script>", '"x"'))
    assert "\x1b" not in run("audit --classes", "cat,\x1b[2Jdog")[1]


def test_a_folder_and_its_table_give_one_result_and_a_repeat_encodes_nothing(run, b32, tmp_path, monkeypatch):
    (tmp_path / "sorted" / "t.csv").write_text(
        "Path;Label\ncat\\chelsea.jpg;cat\ncup_of_coffee/coffee.jpg;cup of coffee\nrocket/rocket.jpg;rocket"
    )
    status, out, _ = run("evaluate sorted --draws 2 --format csv")
    monkeypatch.setitem(b32.__dict__, "_image_tower", None)
    monkeypatch.setitem(b32.__dict__, "_text_tower", None)
    assert (status, out) == run("evaluate sorted/t.csv --draws 2 --format csv")[:2]
    gain = one(table(out), method="PerceptionCLIP over 80 templates")
    assert (gain.value, gain.n) == (0, 3)
    assert gain.low < -20
    assert one(table(out), method="meaningless suffixes", metric="accuracy").low < 50


def test_a_group_or_class_with_no_images_is_not_scored(run, tmp_path):
    (tmp_path / "t.csv").write_text(
        "path,label,group\nphotos/chelsea.jpg,cat,in\nphotos/rocket.jpg,rocket,out\ngone.jpg,coffee,lost"
    )
    status, out, err = run("evaluate t.csv --draws 2 --format csv")
    assert (status, set(table(out)["group"])) == (1, {"", "in", "out", "cat", "rocket"})
    assert table(out).query("metric == 'worst_group'")["value"].tolist() == [100] * 6
    assert "gone.jpg" in err


def test_evaluate_on_the_bundle_agrees_with_the_reference(run, tmp_path):
    (tmp_path / "f.toml").write_text('ground = ["on land", "on water"]')
    rows = table(run("evaluate Waterbirds --factors f.toml --draws 2 --format csv")[1])
    plain = [one(rows, method="single template", metric=metric).value for metric in ("accuracy", "worst_group")]
    assert plain == pytest.approx([70.5, 45.0], abs=1)
    assert one(rows, method="PerceptionCLIP over single template", metric="worst_group_gain").low > 0


def test_evaluate_on_waterbirds_uses_the_papers_short_list_and_every_control(run, b32):
    status, out, err = run("evaluate waterbirds --format csv")
    rows, tolerance = table(out), 0.2 if b32.text_precision == "float32" else 1
    assert (status, "the factors are: short list." in err) == (0, True)
    assert one(rows, method="PerceptionCLIP", metric="worst_group").value == pytest.approx(67.7, abs=tolerance)
    for rival in "single template", "80 templates", "no inference", "irrelevant words", "meaningless suffixes":
        for metric in "gain", "worst_group_gain", "roc_area_gain":
            assert one(rows, method=f"PerceptionCLIP over {rival}", metric=metric).n > 0


def test_evaluate_on_a_sample_that_lacks_a_hard_group(run):
    status, out, err = run("evaluate waterbirds --images 2 --draws 2 --format csv")
    assert status == 0, err
    assert one(table(out), method="PerceptionCLIP", metric="accuracy").n == 2


def test_evaluate_on_celeba_uses_its_stem_and_vocabulary(run, toy_celeba, tiny, monkeypatch):
    encoded, encode = set(), tiny.encode_text
    monkeypatch.setattr(embeddings, "model", lambda *_: tiny)
    monkeypatch.setattr(tiny, "encode_text", lambda texts, *_: encoded.update(texts) or encode(texts))
    toy_celeba("csv")
    status, _, err = run("evaluate celeba --draws 2")
    assert (status, "the factors are: gender, age, race." in err) == (0, True)
    assert {f"a photo of a celebrity with blond hair{end}" for end in (".", ", male, old, asian.")} <= encoded
    assert "the factors are: gender alone." in run("evaluate celeba --draws 2 --factors", "Gender alone")[2]


def test_classify_passes_on_its_refinements(run, b32, photos, tmp_path):
    (tmp_path / "s.toml").write_text('thing = ["cup", "rocket"]')
    (tmp_path / "d.toml").write_text('cat = ["whiskers"]\ncup = ["a {class} of tea"]\nrocket = ["fins"]')
    options = {
        "subclasses": {"thing": ["cup", "rocket"]},
        "descriptions": {"cat": ["whiskers"], "cup": ["a {class} of tea"], "rocket": ["fins"]},
    }
    arguments = "--subclasses s.toml --descriptions d.toml --ignore day,night --crops 2"
    for typed, given in ("", {}), (arguments, options | {"ignore": ["day", "night"], "crops": 2}):
        rows = table(run(f"classify photos --classes cat,thing --format csv {typed}")[1])
        expected = pclip.Classifier(b32, ["cat", "thing"], **given).predict(photos)
        assert rows["probability"].tolist() == pytest.approx(expected["probability"].tolist(), abs=1e-3)
    assert rows["label"].tolist() == ["cat", "thing", "thing"]


def test_evaluate_adds_the_refinements_as_another_method(run, tmp_path):
    (tmp_path / "s.toml").write_text('cat = ["space shuttle"]\nrocket = ["kitten"]')
    arguments = "--subclasses s.toml --crops 2 --factors art,tool --method additive"
    rows = table(run(f"evaluate sorted {arguments} --draws 2 --format csv")[1])
    assert one(rows, method="with your refinements over 80 templates").value == pytest.approx(-66.67, abs=0.1)
    assert one(rows, method="PerceptionCLIP", metric="accuracy").value == 100


def test_audit_with_each_kind_of_evidence(run, tmp_path):
    rows = table(run("audit --classes submarine,crow,raven --format csv")[1])
    assert rows[["class", "nearest"]].to_numpy().tolist()[:2] == [["crow", "raven"], ["raven", "crow"]]
    assert (rows["score"] == "").tolist() == [False, False, True]
    _, out, err = run("audit --classes cat,dog --format csv")
    assert (set(table(out)["score"]), "2 of the classes have no close neighbour" in err) == ({""}, True)
    assert table(run("audit --classes submarine,crow,raven --rank-all --format csv")[1])["score"].lt(0).all()
    rows = table(run("audit --classes cat,giraffe,rocket --images photos --format csv")[1])
    assert rows["score"].is_monotonic_increasing
    assert set(rows["class"][1:]) == {"cat", "rocket"}
    (tmp_path / "d.toml").write_text('Cat = ["whiskers"]\ndog = ["a cat\'s face, like a kitten"]')
    assert table(run("audit --classes cat,dog --descriptions d.toml --format csv")[1])["class"][0] == "dog"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("classify photos --classes cat", "two or more"),
        ("classify photos --classes cat,Cat", "given twice"),
        ("classify photos --classes names.txt", "no file names.txt"),
        ("classify photos --classes a,b --factors backgrund", "Did you mean 'background'"),
        ("classify photos --classes a,b --report photos/rocket.jpg", "ends in .html"),
        (f"classify photos --classes a,{'b!' * 60}", "at most 77"),
        (
            "classify photos --classes a,b --factors "
            "art,tool,quality,background,medium,condition,quantity,perspective,illumination,orientation",
            "limit is",
        ),
        ("classify photos --classes a,b --factors all", "additive method"),
        ("classify photos --classes a,b --subclasses gone.toml", "Cannot read"),
        ("classify photos --classes a,b --balance", "10 images or more"),
        ("evaluate photos", "has no label"),
        ("evaluate sorted --classes cat,rocket", "is no class"),
        ("evaluate nowhere/t.csv", "no folder or file"),
        ("evaluate sorted --draws 1", "from 2 to 1,000"),
        ("evaluate waterbird", "Did you mean 'waterbirds'"),
        ("audit --classes a,b,c,d --images photos", "too few"),
        ("embed sorted --export", "only the named data sets"),
    ],
)
def test_mistakes_get_one_line(run, command, message):
    status, out, err = run(command)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err


def command(*arguments, **options):
    code = "import sys; from pclip.cli import main; sys.exit(main())"
    return subprocess.run([sys.executable, "-c", code, *arguments], stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")  # noqa: PTH110
def test_a_full_disk_gets_one_line():
    with open("/dev/full", "w") as full:  # noqa: PTH123
        done = command("data", "list", stdout=full)
    assert (done.returncode, done.stderr) == (1, "pclip: [Errno 28] No space left on device\n")


@pytest.mark.slow
def test_without_a_network(b32, tmp_path):
    with socket.socket() as closed:  # ours, and not listening
        closed.bind(("127.0.0.1", 0))
        env = {name: value for name, value in os.environ.items() if not name.startswith("HF_HUB")}
        env |= {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "NO_PROXY": "127.0.0.1"}
        env["HF_HUB_ETAG_TIMEOUT"] = "1500000000"  # as some users of mirrors have it
        again = command("audit", "--classes", "cat,dog", "--rank-all", env=env, stdout=subprocess.PIPE)
        first = command("audit", "--classes", "cat,dog", env=env | {"HF_HOME": str(tmp_path)})
    assert (again.returncode, again.stderr, again.stdout.count("\n")) == (0, "2 classes: 'cat', 'dog'\n", 3)
    assert (first.returncode, first.stderr.count("\n")) == (1, 1)
    assert "needs the network" in first.stderr
    assert "timeout is too large" not in first.stderr
