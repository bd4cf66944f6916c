"""Would int8 do for the image tower? Its speed, fidelity and accuracy through oneDNN, beside pclip's default.

    python benchmarks/int8.py [--model M] [--accuracy N]    needs ImageNet under PCLIP_DATA

Weights get a scale for each output and activations one for each token. "Smoothed" first divides each input channel by
the square root of how much larger its activations are than its weights, as measured on the book's three photographs.
"""

import argparse
import copy
from types import SimpleNamespace
from unittest.mock import patch

import torch
from encoders import race, stock_images
from torch.nn import functional as F

import pclip
from pclip import stats
from pclip.datasets.layouts import open_split
from pclip.encode import transformer
from pclip.report.photos import CREDITS, photograph

TOP = 127 if torch.cpu.get_capabilities().get("avx512_vnni") else 63  # without VNNI, full weights overflow a sum


class Int8:
    """Stands in for `F.linear` in the tuned transformer."""

    def __init__(self):
        self.peaks, self.packed = {}, {}

    def observe(self, x, weight, bias):
        self.peaks[id(weight)] = x.abs().amax(0)
        return F.linear(x, weight, bias)

    def __call__(self, x, weight, bias):
        if id(weight) not in self.packed:
            columns = weight.abs().amax(0).clamp(min=1e-6)
            smoothing = (self.peaks.get(id(weight), columns).clamp(min=1e-3) / columns).sqrt()
            scales = (weight * smoothing).abs().amax(1).clamp(min=1e-9) / TOP
            codes = (weight * smoothing / scales[:, None]).round().to(torch.int8)
            self.packed[id(weight)] = 1 / smoothing, torch.ops.onednn.qlinear_prepack(codes, None), scales
        inverse, packed, scales = self.packed[id(weight)]
        x = x * inverse
        step = torch.maximum(x.amax(1, keepdim=True), -x.amin(1, keepdim=True)).clamp(min=1e-9) / 127
        codes, zeros = x.div_(step).add_(128.5).to(torch.uint8), torch.zeros(len(scales), dtype=torch.long)
        y = torch.ops.onednn.qlinear_pointwise(
            codes, 1.0, 128, packed, scales, zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(bias, y, step, out=y)


def through(linear, clip):
    def encode(images):
        with patch.object(transformer, "F", SimpleNamespace(linear=linear)):
            return clip.encode_images(images)

    return encode


@torch.no_grad()
def main(args):
    default, exact = (pclip.load(args.model, device="cpu", precision=each, cache=False) for each in (None, "float32"))
    folder, labels = open_split("imagenet", "val")
    files, smoothed = [folder / file for file in labels.files], Int8()
    through(smoothed.observe, exact)([photograph(name)[0] for name in CREDITS])
    contenders = {"stock, float32": lambda some: stock_images(exact.model, exact.preprocess, some)}
    if default.image_precision == "bfloat16":
        narrow = copy.deepcopy(exact.model).bfloat16()
        contenders["stock, bfloat16"] = lambda some: stock_images(narrow, exact.preprocess, some)
    contenders |= {
        "pclip": default.encode_images,
        "int8": through(Int8(), exact),
        "int8, smoothed": through(smoothed, exact),
    }
    race(f"{exact.name}, {args.images} JPEG files", contenders, files[-args.images :], args.rounds)
    if args.accuracy:
        cached, some = pclip.load(args.model, device="cpu", precision="float32"), files[: args.accuracy]
        classifier = pclip.Classifier(cached, labels.classes, allow_duplicates=True)
        theirs, ours = (
            classifier.infer(run(some)).predictions.numpy()
            for run in (cached.encode_images, contenders["int8, smoothed"])
        )
        truth = labels.labels[: len(some)]
        print("\nSmoothed int8 minus float32, in points:", stats.paired_gain(ours == truth, theirs == truth))
        print("Predictions that agree, in per cent:", stats.accuracy(ours == theirs))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default="ViT-B-16")
    parser.add_argument("--images", type=int, default=32)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--accuracy", type=int, default=0, metavar="N", help="also classify this many images")
    main(parser.parse_args())
