"""The image tower in int8, beside stock open_clip and pclip's default: speed, fidelity, and accuracy on ImageNet.

python benchmarks/int8.py [--accuracy]    2 minutes on two cores, or 8; needs ImageNet under PCLIP_DATA
"""

import argparse
import copy

import torch
from encoders import race, stock_images

import pclip
from pclip import stats
from pclip.datasets.splits import open_split
from pclip.encode import bundle


@torch.no_grad()
def main(args):
    default, int8 = (pclip.load("ViT-B-16", device="cpu", precision=each, cache=False) for each in (None, "int8"))
    data, (folder, _) = bundle.read(bundle.Key("imagenet", "val", "ViT-B-16")), open_split("imagenet", "val")
    files, peers = [folder / file for file in data.labels.files], {"float32": default.model}
    if default.image_precision == "bfloat16":
        peers["bfloat16"] = copy.deepcopy(default.model).bfloat16()
    contenders = {f"stock, {n}": lambda some, m=m: stock_images(m, default.preprocess, some) for n, m in peers.items()}
    race(
        "32 JPEG files", contenders | {"pclip": default.encode_images, "pclip, int8": int8.encode_images}, files[:32], 3
    )
    if args.accuracy:
        classifier, truth = (
            pclip.Classifier(default, data.labels.classes, templates="a photo of a {class}.", allow_duplicates=True),
            data.labels.labels,
        )
        vectors = int8.encode_images(files)
        ours, bundled = (classifier.infer(each).predictions.numpy() for each in (vectors, data.embeddings))
        print("\nint8 minus the bundle, in points:", stats.paired_gain(ours == truth, bundled == truth))
        print("Predictions that agree, in per cent:", stats.accuracy(ours == bundled))
        print("Lowest and median cosine:", (vectors * data.embeddings).sum(1).quantile(torch.tensor([0, 0.5])))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--accuracy", action="store_true", help="also classify the 2,500 bundled images")
    main(parser.parse_args())
