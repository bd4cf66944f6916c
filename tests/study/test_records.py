import contextlib
import hashlib
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import pclip
from pclip import PclipError, controls
from pclip.encode import bundle
from pclip.errors import NotAtHand
from pclip.study import records, slow

LIGHT = {"light": ["", "dark"]}
GROUPS = {"landbird on water": 1, "waterbird on land": 1}


@pytest.fixture(autouse=True)
def all_is_slow(monkeypatch):
    monkeypatch.setattr(slow, "SLOW", 0)


def use(settings, outcome=None):
    found, origin = records.use("x", settings, lambda: ({"correct": np.array([outcome])}, {}), outcome is not None)
    return found and found["correct"].item(), origin


def stored():
    return sorted(records.folder().glob("*"))


def test_a_record_answers_only_for_its_exact_settings(own_data):
    assert use({"t": 1, "list": ["a", "b"]}) == (None, "not run")
    assert use({"t": 1, "list": ["a", "b"]}, True) == (True, "computed")
    assert use({"list": ("a", "b"), "t": 1.0}) == (True, "recorded")
    assert use({"t": 1.01, "list": ["a", "b"]}) == (None, "not run")
    assert use({"t": 1, "list": ["b", "a"]}) == (None, "not run")


def test_recomputing_replaces_the_record_and_says_if_it_differed(own_data, capsys):
    use({}, True)
    use({}, True)
    assert capsys.readouterr() == ("", "")
    assert use({}, False) == (False, "computed")
    out, err = capsys.readouterr()
    assert (out, f"{stored()[0].name}: 1 of the 1 values" in err) == ("", True)
    assert (use({}), len(stored())) == ((False, "recorded"), 1)


def test_filling_computes_only_the_records_that_a_changed_word_touches(toy_bundle):
    data = pclip.load_data("imagenet", "ViT-B-16")

    def origins(word):
        methods = [data.classifier(factors) for factors in (LIGHT, {"art": ["", word]})]
        return [pclip.recorded(data, method, "missing").origin for method in methods]

    assert origins("drawn") == ["computed", "computed"]
    assert origins("painted") == ["recorded", "computed"]
    assert origins("painted") == ["recorded", "recorded"]
    with pytest.raises(PclipError, match='True, False or "missing"'):
        pclip.recorded(data, data.classifier(), "no")


def test_recorded_predictions_are_the_classifiers(toy_bundle):
    data = pclip.load_data("imagenet", "ViT-B-16")
    method = data.classifier(LIGHT)
    assert slow.recorded_predictions(data, method)[0] is None
    slow.recorded_predictions(data, method, "missing")
    classes, found = slow.recorded_predictions(data, method)
    assert (found.origin, classes.tolist()) == ("recorded", method.infer(data.embeddings).predictions.tolist())
    assert pclip.recorded(data, method).origin == "not run"


def test_a_rules_record_is_found_by_its_code_and_its_texts(toy_bundle):
    data = pclip.load_data("imagenet", "ViT-B-16")
    texts = [f"a photo of a {name}." for name in data.classes]

    def rule(images, prompts, scale):
        return (images @ prompts.T).argmax(1)

    slow.recorded_rule(data, rule, texts, True)
    found = slow.recorded_rule(data, rule, texts)[1]
    assert (found.origin, found.correct.tolist()) == ("recorded", pclip.score(data, data.classifier()).correct.tolist())
    assert slow.recorded_rule(data, rule, texts[::-1])[1].origin == "not run"

    def rule(images, prompts, scale):
        return (images @ prompts.T).argmin(1)

    assert slow.recorded_rule(data, rule, texts)[1].origin == "not run"


def test_rounding_is_no_difference(own_data, capsys):
    for margin, differs in (1.0, False), (1.01, False), (1.2, True):
        use({}, margin)
        assert bool(capsys.readouterr().err) == differs


def test_only_missing_data_leaves_a_record_without_an_error(own_data):
    def failing(error):
        def compute():
            raise error

        return records.use("x", {}, compute, True)

    assert failing(NotAtHand("Get it.")) == (None, "not run")
    with pytest.raises(PclipError, match="A slip"):
        failing(PclipError("A slip."))


def test_a_renamed_record_is_refused(own_data):
    use({"t": 1}, True)
    stored()[0].rename(records.path_for("x", {"t": 2}))
    with pytest.raises(PclipError, match="misnamed"):
        use({"t": 2})


def test_only_slow_methods_are_recorded_and_draws_count_together(toy, monkeypatch):
    monkeypatch.setattr(slow, "SLOW", 11)
    method = toy.classifier(LIGHT)
    assert pclip.recorded(toy, method, recompute=True).origin == pclip.recorded(toy, method).origin == "computed"
    assert pclip.recorded(toy, [method] * 2).origin == "not run"
    assert not stored()


@pytest.mark.parametrize("draws", [0, 2])
def test_a_record_holds_what_scoring_gives_and_needs_no_prompt_encoded(toy, monkeypatch, draws):
    def method():
        real = toy.classifier(LIGHT, temperature=5)
        return controls.gibberish(real, draws) if draws else real

    expected = pclip.score(toy, method())
    assert pclip.recorded(toy, method()).origin == "not run"
    assert pclip.recorded(toy, method(), recompute=True).origin == "computed"
    monkeypatch.setattr(toy.clip, "encode_text", None)
    found = pclip.recorded(toy, method())
    assert (found.origin, found.factor, found.temperature) == ("recorded", "light", 5)
    assert np.array_equal(found.correct, expected.correct)
    assert found.margins == pytest.approx(expected.margins, abs=0.005)
    assert (
        pclip.compare(toy, {"fresh": expected, "stored": found})["origin"].tolist() == ["computed"] + ["recorded"] * 2
    )


@pytest.mark.parametrize(
    "change",
    [
        {"factors": {"light": ["", "dim"]}},
        {"factors": {"light": ["dark", ""]}},
        {"factors": {"light": {"any": ["", "dark"]}}},
        {"templates": "a {class}."},
        {"method": "one-step"},
        {"method": "additive"},
        {"temperature": 1.01},
        {"top_k": 1},
        {"generic": "thing"},
        {"ignore": ["day", "night"]},
        {"balance": True},
        {"subclasses": {"cat": ["tabby"]}},
        {"descriptions": {name: ["spots"] for name in ("cat", "dog", "ship", "tree", "cup")}},
    ],
)
def test_another_prompt_or_option_misses(toy, change):
    pclip.recorded(toy, toy.classifier(LIGHT), recompute=True)
    assert pclip.recorded(toy, toy.classifier(**{"factors": LIGHT} | change)).origin == "not run"


def test_another_embedding_label_weight_or_precision_misses(toy, load_tiny):
    pclip.recorded(toy, toy.classifier(LIGHT), recompute=True)
    nudged = toy.embeddings.clone()
    nudged[-1, -1] += 1e-6
    changes = [
        {"clip": load_tiny()},
        {"embeddings": nudged},
        {"labels": toy.labels[::-1]},
        {"clip": load_tiny(seed=1)},
        {"clip": load_tiny(precision="bfloat16")},
    ]
    origins = [pclip.recorded(data := replace(toy, **each), data.classifier(LIGHT)).origin for each in changes]
    assert origins == ["recorded"] + ["not run"] * 4


def test_any_one_draw_misses(toy):
    draws = controls.irrelevant(toy.classifier(LIGHT), 3)
    pclip.recorded(toy, draws[:2], recompute=True)
    assert [pclip.recorded(toy, each).origin for each in (draws[:2], draws[::2], draws)] == ["recorded"] + [
        "not run"
    ] * 2


def test_numpys_numbers_find_the_same_record(toy):
    pclip.recorded(toy, toy.classifier(LIGHT, temperature=5, top_k=1), recompute=True)
    assert pclip.recorded(toy, toy.classifier(LIGHT, temperature=np.int64(5), top_k=np.int64(1))).origin == "recorded"


def test_a_function_or_another_models_classifier_is_refused(toy, load_tiny):
    with pytest.raises(PclipError, match="Only classifiers"):
        pclip.recorded(toy, lambda embeddings: embeddings[:, :5])
    with pytest.raises(PclipError, match="encoded by"):
        pclip.recorded(toy, pclip.Classifier(load_tiny(seed=1), toy.classes, LIGHT))


@pytest.fixture
def own_table(tmp_path, photos, own_data, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(photos[0].parent, "photos")
    (tmp_path / "mine.csv").write_text("path,label,group\nphotos/chelsea.jpg,cat,in\nphotos/rocket.jpg,rocket,out")
    return "mine.csv"


def test_your_own_images_are_never_recorded(own_table, own_data, tiny):
    data = pclip.load_data(own_table, tiny)
    origins = [pclip.recorded(data, data.classifier(LIGHT), recompute).origin for recompute in (True, False)]
    assert (origins, own_data.exists()) == (["computed", "not run"], False)


def test_nor_are_their_counts(own_table, own_data, tiny):
    methods = {"real": pclip.Classifier(tiny, ["cat", "rocket"], LIGHT)}
    with contextlib.suppress(PclipError):
        slow.recorded_counts(own_table, [methods], {"in": 1, "out": 1}, recompute=True)
    assert not own_data.exists()


def counted(clip, recompute=False, images=GROUPS, preprocessing="clip", **options):
    real = pclip.Classifier(clip, ["landbird", "waterbird"], LIGHT, **options)
    return slow.recorded_counts("waterbirds", [{"real": real}], images, preprocessing, recompute).popitem()


def test_counts_serve_only_their_own_settings(miniature, own_data, tiny, load_tiny):
    assert counted(tiny, recompute=True)[1]["real"].origin == "computed"
    assert counted(tiny)[1]["real"].origin == "recorded"
    others = [
        counted(tiny, temperature=2),
        counted(tiny, preprocessing="authors-waterbirds"),
        counted(tiny, images={"landbird on water": 1}),
        counted(load_tiny(seed=1)),
        counted(load_tiny(precision="bfloat16")),
    ]
    assert {origin for each in others for origin in pclip.compare(*each, by_group=True)["origin"]} == {"not run"}


def test_missing_images_leave_the_record_and_are_named(miniature, own_data, tiny, capsys):
    counted(tiny, recompute=True)
    before = stored()[0].read_bytes()
    shutil.rmtree(miniature)
    assert counted(tiny, recompute=True)[1]["real"].origin == "recorded"
    err = capsys.readouterr().err
    assert "Not recomputed: the waterbirds record" in err
    assert "pclip data download waterbirds" in err
    assert stored()[0].read_bytes() == before


def test_a_partial_copy_is_not_recorded(miniature, own_data, tiny):
    with pytest.raises(PclipError, match="has 1 images of landbird on water, and not 184"):
        counted(tiny, recompute=True, images={"landbird on water": 184})
    assert not own_data.exists()


def test_counts_from_two_records_cannot_be_paired(miniature, own_data, tiny):
    """Each record has its images in an order of its own."""
    (data, first), (_, second) = counted(tiny, recompute=True), counted(tiny, recompute=True, temperature=2)
    with pytest.raises(PclipError, match="cannot be paired"):
        pclip.compare(data, {"first": first["real"], "second": second["real"]})


@pytest.fixture
def old(toy_bundle, tiny):
    """Images with a provenance, and a record for them as release 0.4.0 wrote it. Only every third is correct."""
    key = bundle.Key("imagenet", "val", "ViT-B-16")
    found = replace(bundle.read(key), provenance=tiny.provenance() | {"images_sha256": "0" * 64, "date": "2027-01-02"})
    bundle.write(key, found)
    bundle.write(replace(key, preprocessing="padded"), replace(found, embeddings=-found.embeddings))
    labels, correct = found.labels, np.arange(60) % 3 == 0
    settings = {
        "model": "ViT-B-16",
        "source": "bundle",
        "images": 60,
        "classes_and_files_sha256": hashlib.sha256("\n".join([*labels.classes, *labels.files]).encode()).hexdigest(),
        "templates": ["a photo of a {class}."],
        "descriptions": [[[""], ["dark"]]],
        "temperature": 5.0,
    }
    provenance = {"embeddings": found.provenance, "text_precision": "float32"}
    header = {"format": "pclip-outcomes", "version": 1, "settings": settings, "provenance": provenance}
    name = hashlib.sha256(json.dumps(settings | {"images": 60.0}, sort_keys=True).encode()).hexdigest()[:12]
    records.folder().mkdir()
    np.savez_compressed(
        records.folder() / f"tables-imagenet_{name}.npz",
        files=labels.files,
        groups=labels.groups,
        predictions=(labels.labels + ~correct) % 5,
        correct=correct,
        header=np.array(json.dumps(header)),
    )
    return pclip.load_data("imagenet", "ViT-B-16")


def origin(data, **changes):
    return pclip.recorded(data, data.classifier(**{"factors": LIGHT, "temperature": 5} | changes)).origin


def test_a_version_1_record_opens_and_serves_until_it_is_recomputed(old):
    record, method = records.read(stored()[0]), old.classifier(LIGHT, temperature=5)
    assert (record.settings["temperature"], record.provenance["text_precision"]) == (5, "float32")
    found = pclip.recorded(old, method)
    assert (found.origin, found.correct.tolist()) == ("recorded", [True, False, False] * 20)
    pclip.recorded(old, method, recompute=True)
    assert np.array_equal(pclip.recorded(old, method).correct, pclip.score(old, method).correct)


def test_a_version_1_record_serves_only_where_all_of_it_fits(old, load_tiny):
    options = [{"temperature": 1}, {"generic": "thing"}, {"balance": True}, {"factors": {"light": ["", "dim"]}}]
    options += [{"templates": "a {class}."}, {"subclasses": {"cat": ["tabby"]}}, {"ignore": ["day", "night"]}]
    assert {origin(old, **each) for each in options} == {"not run"}
    others = [
        old.select(slice(30)),
        replace(old, provenance=old.provenance | {"precision": "bfloat16"}),
        replace(old, clip=load_tiny(precision="bfloat16")),
    ]
    assert {origin(data) for data in others} == {"not run"}


def test_a_version_1_record_does_not_serve_other_embeddings_with_the_same_provenance(old):
    padded = pclip.load_data("imagenet", "ViT-B-16", preprocessing="padded")
    assert [origin(padded), origin(replace(old, embeddings=-old.embeddings))] == ["not run"] * 2


def test_a_later_version_is_refused(own_data, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(records, "VERSION", records.VERSION + 1)
        use({}, True)
    with pytest.raises(PclipError, match="this pclip reads"):
        use({})
