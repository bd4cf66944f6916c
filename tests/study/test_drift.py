"""A shipped record against the code as it is now."""

import numpy as np
import pytest

import pclip


@pytest.mark.slow
def test_the_three_factor_record():
    data = pclip.load_data("imagenet", "ViT-B-16")
    method = data.classifier(["condition", "quality", "perspective"], temperature=5)
    stored = pclip.recorded(data, method)
    assert stored.origin == "recorded"
    now = pclip.score(data, method)
    assert np.mean(now.correct == stored.correct) >= 0.998  # another processor moves a few that lie on a boundary
    assert np.abs(now.margins - stored.margins).max() < 0.05
