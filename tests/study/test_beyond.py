"""Our own methods on the bundle, against short versions written apart from the package."""

import numpy as np
import pytest
import torch
from torch.nn import functional as F

import pclip
from pclip.datasets.descriptions import for_classes, read_descriptions, read_subclasses
from pclip.datasets.imagenet import imagenet_classes
from pclip.datasets.labels import class_name
from pclip.datasets.vocabularies import ignored, read_vocabulary
from pclip.encode import bundle
from pclip.study.published import best_first

SPECIES = read_subclasses("waterbirds")


def test_the_recipe_agrees_with_a_few_lines_of_torch():
    data = pclip.load_data("waterbirds-val", "ViT-B-32")
    scenes = data.clip.encode_text([f"a photo of a {name}." for name in ignored("waterbirds")])
    basis = torch.linalg.qr((scenes[1:] - scenes[0]).T).Q
    images, means = F.normalize(data.embeddings - data.embeddings @ basis @ basis.T), []
    for kinds in SPECIES.values():
        prompts = data.clip.encode_text([f"a photo of a {kind}, on {z}." for kind in kinds for z in ("land", "water")])
        means.append((100 * images @ prompts.T).double().exp().mean(1))
    ours = pclip.score(data, data.classifier("short list", subclasses=SPECIES, ignore=ignored("waterbirds")))
    assert np.mean(ours.correct == ((means[1] > means[0]).numpy() == data.labels)) > 0.998


def test_the_species_list_is_the_data_sets_own():
    labels = bundle.read(bundle.Key("waterbirds", "test", "ViT-B-32")).labels
    found = {
        (labels.classes[y], class_name(file.split("/")[0])) for y, file in zip(labels.labels, labels.files, strict=True)
    }
    assert found == {(name, kind) for name, kinds in SPECIES.items() for kind in kinds}


def test_every_imagenet_class_has_captions():
    captions = for_classes(read_descriptions("imagenet-captions"), list(imagenet_classes().values()))
    assert all(len(each) == 8 and all(text.count("{class}") == 1 for text in each) for each in captions)


@pytest.mark.parametrize(
    "pair", [[("waterbirds", "val"), ("waterbirds", "test")], [("imagenet-dev", "dev"), ("imagenet", "val")]]
)
def test_development_data_shares_nothing_with_what_is_reported(pair):
    first, second = (bundle.read(bundle.Key(*key, "ViT-B-16")) for key in pair)
    assert not set(first.labels.files) & set(second.labels.files)
    assert (first.embeddings @ second.embeddings.T).max() < 0.995


def test_the_additive_method_stays_within_its_budget_of_prompts(tiny):
    factors = best_first(read_vocabulary().values(), "imagenet")
    additive = pclip.Classifier(tiny, ["a", "b"], factors, method="additive")
    assert len({text for each in factors for texts in each.values.values() for text in texts}) == 49
    assert (additive.prompt_count, pclip.Classifier(tiny, ["a", "b"], factors[:4]).prompt_count) == (2 * 60, 2 * 1152)
