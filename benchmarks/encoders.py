"""pclip's encoders beside stock open_clip, in one run, from strings and from JPEG files.

    make bench                                   about 3 minutes on two cores; needs Waterbirds under PCLIP_DATA
    python benchmarks/encoders.py --images DIR   any folder of JPEG files instead

Contenders take turns, and the median of the rounds is reported. bfloat16 peers run only where the CPU has it.
"""

import argparse
import copy
import random
import statistics
import tempfile
import time
from pathlib import Path

import open_clip
import torch
from PIL import Image

import pclip
from pclip.datasets.splits import open_split
from pclip.datasets.vocabularies import resolve_factors
from pclip.encode import hardware, models
from pclip.encode.cache import Cache
from pclip.factors import SINGLE_TEMPLATE, prompts

BATCH = 64  # of prompts; images go in eights, which suits stock open_clip best on a CPU


def table_6_prompts(classes, seed):
    """144 contexts a class, for a random sample of ImageNet's classes."""
    factors = resolve_factors(["condition", "quality", "perspective"])
    names = random.Random(seed).sample(open_clip.IMAGENET_CLASSNAMES, classes)
    return [text for name in names for group in prompts([SINGLE_TEMPLATE], name, factors) for text in group]


def jpeg_files(folder, count, seed):
    folder = folder or open_split("waterbirds", "train")[0]
    files = sorted(path for path in folder.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg"))
    return random.Random(seed).sample(files, min(count, len(files)))


def stock_text(model, texts):
    """Padded to 77 tokens, as the paper's authors run it."""
    return torch.cat([model.encode_text(batch) for batch in open_clip.tokenize(texts).split(BATCH)])


def trimmed_text(model, texts, batch=BATCH):
    """The strongest peer: the same modules on prompts sorted by length, with the padding cut off."""
    tokens = open_clip.tokenize(texts)
    ends, features = tokens.argmax(1), torch.empty(len(texts), model.embed_dim)
    for rows in ends.argsort().split(batch):
        n = int(ends[rows].max()) + 1
        x = model.token_embedding(tokens[rows, :n].to(model.logit_scale.device)) + model.positional_embedding[:n]
        x = model.transformer(x, attn_mask=model.attn_mask[:n, :n])[range(len(rows)), ends[rows]]
        features[rows] = (model.ln_final(x) @ model.text_projection).float().cpu()
    return features


def stock_images(model, preprocess, files):
    batches = (torch.stack([preprocess(Image.open(f)) for f in files[i : i + 8]]) for i in range(0, len(files), 8))
    return torch.cat([model.encode_image(batch.to(model.logit_scale.dtype)) for batch in batches])


def race(title, contenders, inputs, rounds, stride=1):
    """The first contender is the reference. It is slow, so it may take only every `stride`th input."""
    rates, features, reference = {name: [] for name in contenders}, {}, next(iter(contenders))
    for run in contenders.values():
        run(inputs[:1])
    for _ in range(rounds):
        for name, run in contenders.items():
            some = inputs[::stride] if name == reference else inputs
            start = time.perf_counter()
            result = run(some)
            rates[name].append(len(some) / (time.perf_counter() - start))
            features[name] = result if name == reference else result[::stride]
    print(f"\n| {title} | A second (range) | Times stock | Lowest cosine to stock |\n|---|--:|--:|--:|")
    for name, each in rates.items():
        rate, cosine = statistics.median(each), torch.cosine_similarity(features[name].double(), features[reference])
        ratio = rate / statistics.median(rates[reference])
        print(f"| {name} | {rate:.1f} ({min(each):.1f} to {max(each):.1f}) | {ratio:.2f} | {cosine.min():.6f} |")


@torch.no_grad()
def main(args):
    clip = pclip.load(args.model, device="cpu", cache=False)
    architecture = models.architecture_for(clip.name, "openai")
    model, _, preprocess = open_clip.create_model_and_transforms(architecture, pretrained="openai")
    peers = {"float32": model.eval()}
    if hardware.fastest_precision(clip.device) == "bfloat16":
        peers["bfloat16"] = copy.deepcopy(model).bfloat16()
    print(f"{clip.name}, {torch.get_num_threads()} threads, {torch.backends.cpu.get_cpu_capability()}")
    print(f"torch {torch.__version__}, open_clip {open_clip.__version__}, seed {args.seed}")

    def filling_a_cache(texts):
        with tempfile.TemporaryDirectory() as folder:
            cached.cache = Cache(Path(folder))
            return cached.encode_text(texts)

    cached = copy.copy(clip)
    text = {"stock, float32": lambda texts: stock_text(model, texts)}
    text |= {f"stock trimmed, {name}": lambda texts, m=m: trimmed_text(m, texts) for name, m in peers.items()}
    text |= {f"pclip, {clip.text_precision}": clip.encode_text, "pclip, filling its cache": filling_a_cache}
    texts = table_6_prompts(args.classes, args.seed)
    race(f"{len(texts):,} prompts, 144 a class", text, texts, args.rounds, stride=args.classes + 1)
    race("200 prompts, one a class", text, table_6_prompts(200, args.seed)[::144], args.rounds, stride=4)
    race("2 prompts", text, texts[:2], 5 * args.rounds)

    images = {f"stock, {name}": lambda files, m=m: stock_images(m, preprocess, files) for name, m in peers.items()}
    images[f"pclip, {clip.image_precision}"] = clip.encode_images
    files = jpeg_files(args.images, 48, args.seed)
    race(f"{len(files)} JPEG files", images, files, args.rounds)
    race("1 JPEG file", images, files[:1], 5 * args.rounds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default="ViT-B-16")
    parser.add_argument("--images", type=Path)
    parser.add_argument("--classes", type=int, default=12)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    main(parser.parse_args())
