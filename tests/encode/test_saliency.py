import copy

import pytest
import torch
from torch.nn import functional as F

import pclip
from pclip.datasets.transforms import Frame
from pclip.encode.saliency import grad_cam, last_spatial_layer
from pclip.report.photos import photograph
from pclip.study.saliency import inside

PHOTO = photograph("rocket")[0]


def test_it_is_grad_cam_of_the_softmax_probability(tiny):
    prompts = tiny.encode_text([f"a {y} {z}" for y in ("cat", "ship", "tree") for z in ("here", "there")]).view(
        3, 2, -1
    )
    model, seen = copy.deepcopy(tiny.model).requires_grad_(), []
    model.visual.transformer.resblocks[-1].ln_1.register_forward_hook(lambda *call: seen.append(call[2]))
    image = model.encode_image(tiny.preprocess(PHOTO)[None], normalize=True)[0]
    for label in range(3):
        for context, ours in enumerate(grad_cam(tiny, PHOTO, prompts, label)):
            probability = (tiny.logit_scale * prompts[:, context] @ image).softmax(0)[label]
            (gradient,) = torch.autograd.grad(probability, seen[0], retain_graph=True)
            patches = (seen[0][0, 1:] @ gradient[0, 1:].mean(0)).relu().view(1, 1, 4, 4)
            expected = F.interpolate(patches, 224, mode="bilinear")[0, 0]
            assert torch.allclose(ours, expected / expected.sum().clamp(min=1e-30), atol=1e-7)
    assert not tiny.model.visual.transformer.resblocks[-1].ln_1._forward_hooks


@pytest.mark.parametrize("name", ["tiny-scaled", "tiny-timm-vit", "tiny-timm-pooled", "tiny-timm-convnext"])
def test_other_towers_have_maps_of_their_own_size(load_tiny, name):
    clip = load_tiny(name)
    prompts = clip.encode_text(["a cat", "a ship"])[:, None]
    first, second = (grad_cam(clip, PHOTO, prompts, label)[0] for label in (0, 1))
    assert first.shape == (clip.frame.size,) * 2
    assert max(first.sum(), second.sum()) == pytest.approx(1, abs=1e-4)
    assert not torch.allclose(first, second)


def test_an_unknown_tower_is_refused():
    with pytest.raises(pclip.PclipError, match="Grad-CAM needs"):
        last_spatial_layer(torch.nn.Identity())


def test_a_box_is_cropped_as_its_image_is():
    left_edge, blank = torch.zeros(2, 224, 224)
    left_edge[:, :10] = 1 / 2240
    # The crop of 400 × 200 is x from 100 to 300, so this box is its left quarter.
    area, shares = inside(torch.stack([left_edge, left_edge.flip(1), blank]), (0, 0, 150, 200), (400, 200))
    assert [area, *shares] == pytest.approx([0.25, 1, 0, 0.25], abs=0.005)
    squashed, _ = inside(blank[None], (0, 0, 150, 200), (400, 200), Frame(resize_mode="squash"))
    assert squashed == pytest.approx(150 / 400, abs=0.005)
