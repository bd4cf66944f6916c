"""Our own equations against sums written out in full, and the classifier's options that use them."""

import itertools
import math

import open_clip
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from scipy.linalg import null_space
from torch.nn import functional as F

from pclip import Classifier, Factor, PclipError, inference, refinements

CLASSES = ["cat", "cup of coffee", "rocket"]
LIGHT, PLACE = Factor("light", ["", "bright", "dark"]), Factor("place", ["indoors", "outdoors"])
seeds = st.integers(0, 10_000)


def noise(seed, *shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


@pytest.fixture(scope="module")
def images(b32, photos):
    return b32.encode_images(photos)


@given(seeds, st.lists(st.integers(1, 3), min_size=1, max_size=3))
def test_the_additive_method_is_the_damped_sum_over_every_context(seed, sizes):
    plain, shifts = 3 * noise(seed, 2, 4), [noise(seed + 1 + i, 2, 4, size) for i, size in enumerate(sizes)]
    each = [
        sum(shift[..., i] for shift, i in zip(shifts, z, strict=True)) for z in itertools.product(*map(range, sizes))
    ]
    expected = plain.exp() * torch.stack(each).exp().sum(0) ** (2 / (len(sizes) + 1))
    log_class, log_factors = refinements.log_additive(plain, [plain[..., None] + shift for shift in shifts])
    assert torch.allclose(log_class.exp(), expected / expected.sum(1, keepdim=True), atol=1e-5)
    assert all(torch.allclose(each.exp().sum(1), torch.ones(2), atol=1e-5) for each in log_factors)


@given(seeds)
def test_ignoring_is_a_projection_whatever_the_order_or_repeats(seed):
    vectors, prompts = noise(seed, 5, 12), F.normalize(noise(seed + 1, 4, 12), dim=-1)
    rest = torch.from_numpy(null_space((prompts - prompts.mean(0)).numpy(), rcond=1e-4)).float()
    for given_prompts in prompts, prompts[[2, 2, 0, 3, 1, 0]]:
        ours = refinements.without_differences(vectors, given_prompts)
        assert torch.allclose(ours, F.normalize(vectors @ rest @ rest.T, dim=-1), atol=1e-4)


@given(seeds)
def test_balancing_evens_the_shares_and_forgets_a_bias(seed):
    scores, bias = noise(seed, 60, 4), 2 * noise(seed + 1, 4)
    full = refinements.log_balanced(scores + bias, 1)
    assert torch.allclose(full.exp().mean(0), torch.full((4,), 0.25), atol=1e-3)
    assert torch.allclose(full, refinements.log_balanced(scores, 1), atol=1e-2)
    assert torch.allclose(refinements.log_balanced(scores, 0), scores.log_softmax(1))
    half = refinements.log_balanced(scores + bias, 0.5)
    leftover = (half - scores - bias)[0] + half.logsumexp(0)  # at rest, the bias is minus the log of the share
    assert leftover.max() - leftover.min() < 1e-3


def test_the_default_is_open_clips_ensemble_and_factors_keep_the_papers_stem(tiny):
    tokenizer = open_clip.get_tokenizer("tiny")
    stock = open_clip.build_zero_shot_classifier(tiny.model, tokenizer, CLASSES, open_clip.OPENAI_IMAGENET_TEMPLATES)
    assert torch.allclose(Classifier(tiny, CLASSES).prompt_embeddings[:, 0], stock.T, atol=2e-4)
    assert Classifier(tiny, CLASSES, LIGHT).templates == ["a photo of a {class}."]


@pytest.mark.parametrize("known", [None, {"light": "dark"}, {"light": {"bright": 3, "dark": 0}}])
def test_one_additive_factor_is_the_papers_method(b32, images, known):
    ours, exact = (
        Classifier(b32, CLASSES, LIGHT, method=name).infer(images, known) for name in ("additive", "two-step")
    )
    assert torch.allclose(ours.log_class, exact.log_class, atol=1e-4)
    assert torch.allclose(ours.log_factor("light").exp(), exact.log_factor("light").exp(), atol=1e-4)


def test_all_factors_take_sixty_prompts_and_each_is_reported(b32, photos):
    classifier = Classifier(b32, CLASSES, "All", method="additive")
    table = classifier.predict(photos, {"art": "origami"})
    assert classifier.prompt_embeddings.shape[:2] == (3, 60)
    assert (table.shape, table["label"].tolist(), set(table["art"])) == ((3, 14), CLASSES, {"origami"})


def test_subclasses_pool_probability_and_divide_by_their_number(b32, images):
    kinds = ["tabby", "lion", "lynx", "cup of coffee", "rocket", "satellite"]
    flat = Classifier(b32, kinds, PLACE).infer(images).log_class.exp()
    expected = torch.stack([flat[:, :3].mean(1), flat[:, 3], flat[:, 4:].mean(1)], 1)
    pooled = Classifier(b32, CLASSES, PLACE, subclasses={"Rocket": kinds[4:], "cat": kinds[:3]})
    assert torch.allclose(pooled.infer(images).log_class, F.normalize(expected, p=1).log(), atol=1e-3)
    assert torch.allclose(
        inference.log_class_one_step(pooled.scores(images)), pooled.infer(images).log_class, atol=1e-4
    )


def test_one_subclass_renames_a_class(b32, photos):
    table = Classifier(b32, ["a", "b"], subclasses={"a": ["rocket"], "b": ["cat"]}).predict([photos[0], photos[2]])
    assert table["label"].tolist() == ["b", "a"]


def test_descriptions_weigh_as_much_as_the_templates(tiny):
    descriptions = {"CAT": ["whiskers", "my {class} asleep."], "dog": ["a tail"], "unused": ["x"]}
    ours = Classifier(tiny, ["cat", "dog"], templates="a {class}", descriptions=descriptions).prompt_embeddings[0, 0]
    stem, *captions = tiny.encode_text(["a cat.", "a photo of a cat with whiskers.", "my cat asleep."])
    assert torch.allclose(ours, F.normalize(stem + F.normalize(sum(captions), dim=0), dim=0), atol=1e-3)


def test_what_is_ignored_cannot_change_a_result(b32, images):
    classifier = Classifier(b32, CLASSES, ignore=["forest", "lake"])
    forest, lake = b32.encode_text(["a photo of a forest.", "a photo of a lake."])
    moved = images + 0.7 * (forest - lake)
    assert torch.allclose(classifier.scores(moved), classifier.scores(images), atol=1e-3)
    plain = classifier.with_options(ignore=())
    assert not torch.allclose(plain.scores(moved), plain.scores(images), atol=0.1)


def test_crops_average_four_views_and_pass_over_a_bad_image(b32, photos, tmp_path):
    photo = Image.open(photos[2])
    side, (x, y) = round(0.55 * min(photo.size)), (photo.width // 2, photo.height // 2)
    views = [
        photo,
        ImageOps.pad(photo, (224, 224), color=(123, 117, 104)),
        photo.crop((x - side // 2, y - side // 2, x + side // 2, y + side // 2)),
        ImageOps.mirror(photo).resize((224, 224)),
    ]
    stock = sum(b32.model.encode_image(b32.preprocess(view)[None], normalize=True) for view in views)
    bad = []
    ours, kept = b32.encode_readable([tmp_path / "gone.jpg", photos[2]], bad.append, crops=4)
    assert (kept, len(bad)) == ([1], 1)
    assert torch.cosine_similarity(ours, stock).item() > 0.998
    classifier = Classifier(b32, ["rocket", "missile"], crops=4)
    expected = classifier.infer(ours).log_class.max().exp().item()
    assert classifier.predict(photos[2])["probability"].item() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("size", [(1, 1), (480, 1), (2, 900)])
def test_crops_of_extreme_shapes(tiny, size):
    vectors, _ = tiny.encode_readable(Image.new("RGB", size, "red"), None, crops=4)
    assert vectors.norm().item() == pytest.approx(1, abs=1e-4)


def test_only_balancing_lets_images_affect_each_other(b32, images):
    classifier = Classifier(b32, ["cat", "lynx"])
    balanced = classifier.with_options(balance=True)
    assert torch.allclose(classifier.infer(images[:1]).log_class, classifier.infer(images).log_class[:1], atol=1e-4)
    with pytest.raises(PclipError, match="10 images or more"):
        balanced.infer(images)
    shares = [
        each.infer(images.repeat(4, 1)).log_class.logsumexp(0).max().item() - math.log(12)
        for each in (classifier, balanced)
    ]
    assert math.log(0.5) < shares[1] < shares[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "additive"}, "needs factors"),
        ({"method": "additive", "factors": "all", "top_k": 2}, "takes no temperature"),
        ({"factors": "all"}, "additive method"),
        ({"crops": 5}, "from 1 to 4"),
        ({"ignore": "forest"}, "2 to 100"),
        ({"ignore": ["forest", "Forest"]}, "different"),
        ({"subclasses": {"kat": ["tabby"]}}, "Did you mean 'cat'"),
        ({"subclasses": {"cat": "tabby"}}, "needs a list"),
        ({"subclasses": {"cat": ["tabby", "Rocket"]}}, "twice"),
        ({"subclasses": "waterbirds"}, "mapping"),
        ({"descriptions": {"cat": ["whiskers"]}}, "2 have none"),
    ],
)
def test_bad_refinements_are_named(tiny, options, message):
    with pytest.raises(PclipError, match=message):
        Classifier(tiny, CLASSES, **options)


def test_additive_prompts_cannot_serve_another_method(tiny):
    with pytest.raises(PclipError, match="new Classifier"):
        Classifier(tiny, CLASSES, LIGHT).with_options(method="additive")
