"""Our own methods on the bundle, against short versions written apart from the package."""

import numpy as np
import pandas as pd
import pytest
import torch
from torch.nn import functional as F

from pclip import paths
from pclip.datasets.descriptions import for_classes
from pclip.datasets.labels import class_name
from pclip.datasets.layouts import imagenet_classes
from pclip.encode import bundle
from pclip.encode.models import BACKBONES
from pclip.report import headlines
from pclip.stats import Estimate
from pclip.study import results
from pclip.study.beyond import additive, default, predictors, targets, worst_group
from pclip.study.beyond.settings import Settings


@pytest.fixture(scope="module")
def settings():
    return Settings(backbones=["ViT-B-32"])


def test_the_recipe_agrees_with_a_few_lines_of_torch(b32, settings, monkeypatch):
    monkeypatch.setattr(worst_group, "exact_model", lambda _: b32)
    data = bundle.read(bundle.Key("waterbirds", "val", "ViT-B-32"))
    scenes = b32.encode_text([f"a photo of a {name}." for name in settings.scenes])
    basis = torch.linalg.qr((scenes[1:] - scenes[0]).T).Q
    images, means = F.normalize(data.embeddings - data.embeddings @ basis @ basis.T), []
    for kinds in settings.species.values():
        prompts = b32.encode_text([f"a photo of a {kind}, on {z}." for kind in kinds for z in ("land", "water")])
        means.append((100 * images @ prompts.T).double().exp().mean(1))
    ours = worst_group.outcomes("ViT-B-32", data, {"ours": worst_group.recipes(settings)["pclip"]})["ours"]
    assert np.mean(ours == ((means[1] > means[0]).numpy() == data.labels.labels)) > 0.998


def test_the_species_list_is_the_data_sets_own(settings):
    labels = bundle.read(bundle.Key("waterbirds", "test", "ViT-B-32")).labels
    found = {
        (labels.classes[y], class_name(file.split("/")[0])) for y, file in zip(labels.labels, labels.files, strict=True)
    }
    assert found == {(name, kind) for name, kinds in settings.species.items() for kind in kinds}


def test_every_imagenet_class_has_captions(settings):
    captions = for_classes(settings.captions, list(imagenet_classes().values()))
    assert all(len(each) == 8 and all(text.count("{class}") == 1 for text in each) for each in captions)


def test_development_data_shares_nothing_with_what_is_reported():
    pairs = [("waterbirds", "val", "waterbirds", "test"), ("imagenet-dev", "dev", "imagenet", "val")]
    for pair in pairs:
        first, second = (bundle.read(bundle.Key(*key, "ViT-B-16")) for key in (pair[:2], pair[2:]))
        assert not set(first.labels.files) & set(second.labels.files)
        assert (first.embeddings @ second.embeddings.T).max() < 0.995
    chosen, other = predictors.halves(200).values()
    assert (chosen.sum(), (chosen ^ other).all()) == (100, True)


def test_the_unbalanced_sample_has_a_long_tail():
    labels = np.repeat(np.arange(10), 2000)
    shares = np.sort(np.bincount(labels[default.unbalanced(labels)])) / 2000
    assert shares == pytest.approx(np.geomspace(0.1, 1, 10), abs=0.03)


def test_the_additive_method_stays_within_its_budget_of_prompts():
    counts = additive.prompt_counts()
    assert (counts["additive"], counts[targets.EXACT]) == (49, 1152)


@pytest.mark.parametrize(("value", "verdict"), [(79.9, "missed"), (81, "met, within noise"), (83, "met")])
def test_the_front_page_reports_a_miss_as_a_miss(value, verdict):
    row = results.row(
        "computed", Estimate(value, value - 2, value + 2, 100), table="beyond", **targets.TARGETS[0].where
    )
    assert f">{verdict}</span>" in headlines.targets(results.as_table([row])).data


def test_the_sources_figures_are_the_published_ones():
    worst = [
        results.published("7", "waterbirds", name, "PerceptionCLIP", "long list", "worst_group") for name in BACKBONES
    ]
    table = pd.read_csv(paths.DATA / "published.csv").query(
        "table == '6' and dataset == 'imagenet' and model == 'ViT-B-16'"
    )
    gain = table["published"].max() - results.published("6", "imagenet", "ViT-B-16", "single template", "", "accuracy")
    figures = {f"{np.mean(worst):.1f}", f"{min(worst):.1f}", f"{gain:+.1f}", "0.28", "–"}
    assert {target.sources for target in targets.TARGETS} == figures
