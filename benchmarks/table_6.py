"""Table 6's 11 single-factor rows on ImageNet, from nothing, beside the authors' route.

    python benchmarks/table_6.py [--share 0.1]    about 2 minutes on two cores; needs ImageNet under PCLIP_DATA

pclip does the whole job for that share of the 2,500 images and of the classes. The authors' route encodes the images
again for each row, in stock float32 open_clip. It would take hours, so a slice of its images and prompts is timed.
"""

import argparse
import random
import tempfile
import time
from pathlib import Path

import torch
from encoders import stock_images, stock_text

import pclip
from pclip.datasets.splits import open_split
from pclip.datasets.vocabularies import read_vocabulary
from pclip.encode.cache import Cache
from pclip.factors import SINGLE_TEMPLATE, prompts


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


@torch.no_grad()
def main(share):
    (folder, labels), factors = open_split("imagenet", "val"), read_vocabulary().values()
    files = [folder / file for file in labels.files[: round(2500 * share)]]
    classes = random.Random(0).sample(labels.classes, round(1000 * share))
    texts = [t for f in factors for name in classes for group in prompts([SINGLE_TEMPLATE], name, [f]) for t in group]

    def rows():
        vectors = clip.encode_images(files)
        for factor in factors:
            pclip.Classifier(clip, classes, factor, temperature=5, allow_duplicates=True).infer(vectors)

    with tempfile.TemporaryDirectory() as scratch:
        clip = pclip.load("ViT-B-16", device="cpu", cache=Cache(Path(scratch)))
        ours = seconds(rows)
    an_image = seconds(stock_images, clip.model, clip.preprocess, files[:48]) / len(files[:48])
    theirs = len(factors) * len(files) * an_image + len(texts) * seconds(stock_text, clip.model, texts[:192]) / 192
    print(f"{len(files):,} images, {len(classes):,} classes, {len(texts):,} prompts, in {clip.image_precision}")
    print(f"pclip: {ours:.0f} s. The authors' route, from a slice: {theirs:.0f} s. Ratio: {theirs / ours:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--share", type=float, default=0.1)
    main(parser.parse_args().share)
