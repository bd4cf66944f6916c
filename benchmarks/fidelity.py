"""The lowest cosine to stock float32 open_clip, for each backbone at the precision that each kind of hardware gets.

python benchmarks/fidelity.py [--images DIR]    about 8 minutes on two cores that emulate the narrow formats
"""

import argparse
from pathlib import Path

import torch
from encoders import jpeg_files, stock_images, table_6_prompts

import pclip
from pclip.encode.models import CHECKED

PRECISIONS = ("float32", "bfloat16", "float16")


@torch.no_grad()
def main(args):
    texts, files = table_6_prompts(100, args.seed)[::73], jpeg_files(args.images, args.count, args.seed)
    print(f"{len(texts)} prompts and {len(files)} images\n\n| | {' | '.join(PRECISIONS)} |\n|---|--:|--:|--:|")
    for name in args.models:
        clip = pclip.load(name, device="cpu", cache=False)
        stock = {
            "text": clip.model.encode_text(clip.tokenizer(texts)),
            "images": stock_images(clip.model, clip.preprocess, files),
        }
        cells = {tower: [] for tower in stock}
        for precision in PRECISIONS:
            clip = pclip.load(name, precision=precision, device=args.device, cache=False)
            cells["text"].append(lowest(clip.encode_text(texts), stock["text"]))
            never_chosen = name == "RN50" and precision != "float32"
            cells["images"].append("not used" if never_chosen else lowest(clip.encode_images(files), stock["images"]))
        for tower, row in cells.items():
            print(f"| {name} {tower} | {' | '.join(row)} |", flush=True)


def lowest(ours, stock):
    return f"{torch.cosine_similarity(ours.double(), stock).min():.6f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--images", type=Path)
    parser.add_argument("--models", nargs="+", default=CHECKED, help="SigLIP 2 needs the transformers extra")
    parser.add_argument("--count", type=int, default=12)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seed", type=int, default=1)
    main(parser.parse_args())
