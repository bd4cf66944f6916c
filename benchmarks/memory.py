"""Peak memory and time of the paper's largest row: 50,000 images, 1,000 classes, 1,152 contexts, ViT-B/16.

    python benchmarks/memory.py [IMAGES]    about 18 minutes on two cores; Linux only

The real model is loaded, and every prompt is made and cached. Random vectors stand in for the two towers' outputs,
which would take hours and change neither figure. No accuracy is measured.
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import open_clip
import torch

import pclip
from pclip.encode.cache import Cache

images = int(sys.argv[1]) if len(sys.argv) > 1 else 50_000
with tempfile.TemporaryDirectory() as folder:
    clip = pclip.load("ViT-B-16", device="cpu", cache=Cache(Path(folder)))
    clip.encode_text("Both towers are built, as in real use.")
    assert clip._image_tower
    clip._text_tower = lambda texts: [(range(len(texts)), torch.randn(len(texts), clip.width))]
    factors = ["condition", "quality", "perspective", "background"]
    start = time.perf_counter()
    classifier = pclip.Classifier(clip, open_clip.IMAGENET_CLASSNAMES, factors, temperature=5, allow_duplicates=True)
    print(f"{list(classifier.prompt_embeddings.shape)} prompts made and cached in {time.perf_counter() - start:.0f} s")
    print(f"cache: {clip.cache.path.stat().st_size / 1e9:.2f} GB")

start = time.perf_counter()
classifier.infer(torch.nn.functional.normalize(torch.randn(images, clip.width)))
print(f"{images:,} images scored in {time.perf_counter() - start:.0f} s")
print(f"peak resident memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9:.2f} GB")
