"""The equations against the paper's formulas, written out directly in float64 with NumPy."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pclip import inference


@st.composite
def tables(draw):
    shape = draw(st.tuples(st.integers(1, 4), st.integers(2, 5), st.integers(1, 6)))
    return torch.from_numpy(np.random.default_rng(draw(st.integers(0, 999))).normal(25, 4, shape)).float()


def same(log_p, p):
    return np.allclose(log_p.exp().numpy(), p, atol=2e-5)


@given(tables(), st.floats(0.5, 100))
def test_table_2_and_equation_6_1(scores, t):
    e, tempered = np.exp(scores.double().numpy()), np.exp(scores.double().numpy() / t)
    given_z = e / e.sum(1, keepdims=True)
    context = tempered.sum(1) / tempered.sum((1, 2))[:, None]
    assert same(inference.log_joint(scores), e / e.sum((1, 2), keepdims=True))
    assert same(inference.log_class_given_context(scores), given_z)
    assert same(inference.log_context_with_y(scores, t), context)
    assert same(inference.log_context_without_y(scores[:, 0], t), tempered[:, 0] / tempered[:, 0].sum(1, keepdims=True))
    two_step = inference.log_class_two_step(scores, inference.log_context_with_y(scores, t))
    assert same(two_step, np.einsum("xyz,xz->xy", given_z, context))


@given(tables())
def test_two_steps_at_temperature_one_are_the_one_step_method(scores):
    two_step = inference.log_class_two_step(scores, inference.log_context_with_y(scores))
    assert torch.allclose(two_step, inference.log_class_one_step(scores), atol=1e-4)


def test_scores_whose_exponentials_overflow_are_fine():
    scores = torch.tensor([[[100.0, -100.0], [-100.0, 99.0]]])
    result = inference.log_class_two_step(scores, inference.log_context_with_y(scores, 0.01))
    assert result.isfinite().all()
    assert same(result, [[1, 0]])


def test_top_k_renormalises_the_likeliest():
    log_p = torch.tensor([[0.1, 0.6, 0.3]]).log()
    assert same(inference.log_top_k(log_p, 2), [[0, 2 / 3, 1 / 3]])
    assert same(inference.log_top_k(log_p, 9), [[0.1, 0.6, 0.3]])


def test_reweighting_multiplies_and_renormalises():
    log_p, log_weights = torch.tensor([[0.1, 0.6, 0.3]]).log(), torch.tensor([[3.0, 0, 1]]).log()
    assert same(inference.log_reweighted(log_p, log_weights), [[0.5, 0, 0.5]])


@pytest.mark.parametrize(("factor", "others"), [(0, (2, 3)), (1, (1, 3)), (2, (1, 2))])
def test_one_factor_of_a_composition(factor, others):
    p = np.random.default_rng(0).dirichlet(np.ones(24), 5)
    assert same(inference.log_factor(torch.tensor(p).log(), [2, 3, 4], factor), p.reshape(5, 2, 3, 4).sum(others))


def test_means_are_over_runs_of_rows_and_normalised():
    means = inference.mean_embeddings(torch.tensor([[1.0, 0], [0, 1], [0, 1]]), [2, 1])
    assert torch.allclose(means, torch.tensor([[0.5**0.5, 0.5**0.5], [0, 1]]))


def test_blocks_are_bounded_and_add_up_to_the_whole(monkeypatch):
    monkeypatch.setattr(inference, "PRODUCT_SIZE", 84)
    monkeypatch.setattr(inference, "FEWEST_ROWS", 1)
    monkeypatch.setattr(inference, "BLOCK_SIZE", 36)
    torch.manual_seed(0)
    images, prompts = torch.randn(17, 8), torch.randn(4, 3, 8)
    whole = torch.full((17, 4, 3), torch.nan)
    for rows, block in inference.score_blocks(images, prompts, 2.0):
        assert block.numel() <= 36
        assert block.untyped_storage().nbytes() <= 84 * 4
        whole[rows] = block
    assert torch.allclose(whole, 2 * torch.einsum("xd,yzd->xyz", images, prompts), atol=1e-5)
