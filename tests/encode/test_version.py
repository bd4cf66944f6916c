"""Known vectors, which hold `ENCODER_VERSION`. The cache outlives every change that leaves them alone."""

import numpy as np
import pytest

import pclip
from pclip.encode.clip import ENCODER_VERSION
from pclip.report.photos import photograph

KNOWN_FOR = 1
TEXTS = {
    "a photo of a waterbird, on land.": [0.02328, 0.04391, 0.03844, 0.01666, -0.00392, -0.00837],
    "Crème brûlée &amp; 寿司": [-0.04795, 0.00196, -0.02085, 0.00120, 0.02947, -0.02249],
}
CAT = {
    "clip": [-0.02461, -0.01816, 0.00301, 0.00723, -0.00245, -0.01735],
    "authors-waterbirds": [-0.02846, -0.02295, 0.00012, -0.00208, -0.00616, -0.01542],
    "authors-celeba": [-0.00697, -0.01572, 0.01044, 0.00636, -0.01399, -0.02617],
    "padded": [-0.00609, -0.00027, 0.01039, 0.00176, 0.00639, -0.02909],
    "zoomed": [-0.00558, -0.00835, 0.01299, 0.00642, 0.00362, -0.01046],
    "squashed": [-0.02023, -0.01967, 0.00725, -0.00193, -0.00605, -0.00801],
}
ADVICE = (
    "An embedding has moved, so caches hold stale values. If that was meant, raise ENCODER_VERSION in "
    "pclip/encode/clip.py, and put the new version and values here."
)


def test_the_encoders_give_the_vectors_of_their_version():
    assert ENCODER_VERSION == KNOWN_FOR, "Put the new version and its values here."
    clip = pclip.load("ViT-B-32", device="cpu", precision="float32", cache=False)
    assert clip.encode_text(TEXTS)[:, :6].numpy() == pytest.approx(np.array([*TEXTS.values()]), abs=1e-4), ADVICE
    for preprocessing, known in CAT.items():
        found = clip.encode_images(photograph("chelsea")[0], preprocessing)[0, :6]
        assert found.tolist() == pytest.approx(known, abs=1e-4), ADVICE
