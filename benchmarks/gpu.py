"""pclip's encoders beside stock open_clip on CUDA, both in float16. Weights are random, which changes no timing.

    python benchmarks/gpu.py    about two minutes

The stock image path gets a DataLoader with a process for each core, as a careful user would give it.
"""

import copy
import tempfile
from pathlib import Path

import open_clip
import torch
from encoders import race, table_6_prompts, trimmed_text
from photographs import Pictures, write_photographs

import pclip


@torch.no_grad()
def main():
    clip = pclip.load("ViT-B-16-quickgelu", pretrained=None, device="cuda", precision="float16", cache=False)
    half, cores = copy.deepcopy(clip.model).half(), torch.get_num_threads()
    print(f"{torch.cuda.get_device_name()}, {cores} threads, torch {torch.__version__}")

    def stock_text(texts):
        return torch.cat([half.encode_text(batch.cuda()) for batch in open_clip.tokenize(texts).split(1024)]).cpu()

    def stock_images(files):
        loader = torch.utils.data.DataLoader(Pictures(files, clip.preprocess), 128, num_workers=cores, pin_memory=True)
        return torch.cat([half.encode_image(batch.cuda(non_blocking=True).half()) for batch in loader]).cpu()

    text = {
        "stock": stock_text,
        "stock trimmed": lambda texts: trimmed_text(half, texts, 2048),
        "pclip": clip.encode_text,
    }
    race("28,800 prompts, 144 a class", text, table_6_prompts(200, 1), 3)
    with tempfile.TemporaryDirectory() as folder:
        files = write_photographs(Path(folder), 8192, (500, 375))
        race("8,192 JPEG files", {"stock": stock_images, "pclip": clip.encode_images}, files, 3)


if __name__ == "__main__":
    main()
