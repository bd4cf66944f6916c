import platform

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import pclip
from pclip.encode.linear import linear, onednn_multiplies

pytestmark = pytest.mark.skipif(platform.machine().lower() not in ("x86_64", "amd64"), reason="int8 needs x86")


@given(st.integers(1, 70), st.sampled_from([(torch.float32, 1e-5), (torch.bfloat16, 0.02), (torch.float16, 0.003)]))
def test_any_number_of_tokens_matches_float64(tokens, case):
    (dtype, error), generator = case, torch.Generator().manual_seed(tokens)
    x, weight, bias = (torch.randn(*shape, generator=generator) for shape in [(tokens, 100), (37, 50), (37,)])
    ours = linear(weight, bias, dtype)(x.to(dtype)[:, ::2])
    exact = x[:, ::2].double() @ weight.double().T + bias
    assert ours.dtype == dtype
    assert ((ours - exact).norm(dim=1) / exact.norm(dim=1)).max() < error


@given(st.integers(0, 999))
def test_int8_is_close_for_each_token_whatever_the_others(seed):
    generator = torch.Generator().manual_seed(seed)
    x, weight, bias = (torch.randn(*shape, generator=generator) for shape in [(5, 64), (48, 64), (48,)])
    x[0] *= 1000
    x[1], weight[0] = 1, 1  # the largest products, which overflow if the weights have too many levels
    layer, exact = linear(weight, bias, torch.int8), x @ weight.T + bias
    assert ((layer(x) - exact).norm(dim=1) / exact.norm(dim=1)).max() < 0.03
    assert torch.allclose(layer(x)[1:], layer(x[1:]), atol=1e-4)


def test_int8_changes_images_a_little_and_text_not_at_all(b32, photos):
    clip = pclip.load("ViT-B-32", device="cpu", precision="int8")
    cosines = torch.cosine_similarity(b32.encode_images(photos), clip.encode_images(photos))
    assert 0.97 < cosines.min() < 0.9999  # and so the cache keeps the two apart
    assert torch.allclose(clip.encode_text("a cat"), b32.encode_text("a cat"), atol=1e-3)


@pytest.mark.parametrize("operator", [None, lambda x: x, lambda x, weight, bias, *_: bias.expand(len(x), -1)])
def test_a_torch_whose_private_operator_has_changed_takes_the_public_one(operator, monkeypatch):
    x, weight, bias = torch.ones(2, 3), torch.ones(4, 3), torch.ones(4)
    assert onednn_multiplies(x.device, x.dtype)
    monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", operator)
    onednn_multiplies.cache_clear()
    try:
        assert linear(weight, bias, x.dtype)(x).tolist() == [[4] * 4] * 2
    finally:
        onednn_multiplies.cache_clear()


def test_other_towers_are_refused(load_tiny):
    with pytest.raises(pclip.PclipError, match="plain vision transformer"):
        load_tiny("tiny-scaled", precision="int8")
