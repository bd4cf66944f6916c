"""The commands' jobs, as a short script on stock open_clip would do them. `commands.py` runs it.

stock.py classify FOLDER CLASSES | evaluate FOLDER PROMPTS.json | audit CLASSES.txt
"""

import json
import sys
from pathlib import Path

import open_clip
import torch
from PIL import Image, ImageOps

torch.set_grad_enabled(False)
job, path, *more = sys.argv[1:]
model, _, preprocess = open_clip.create_model_and_transforms("ViT-B-32-quickgelu", pretrained="openai")
model.eval()


def texts(prompts):
    return torch.cat([model.encode_text(batch, normalize=True) for batch in open_clip.tokenize(prompts).split(64)])


def images(files):
    batches = (
        [preprocess(ImageOps.exif_transpose(Image.open(f))) for f in files[i : i + 16]]
        for i in range(0, len(files), 16)
    )
    return torch.cat([model.encode_image(torch.stack(batch), normalize=True) for batch in batches])


if job == "audit":
    plain = texts([f"a photo of a {name}" for name in Path(path).read_text().splitlines()])
    print((plain @ plain.T).fill_diagonal_(-1).max(1))
elif job == "classify":
    templates = open_clip.OPENAI_IMAGENET_TEMPLATES
    prompts = open_clip.build_zero_shot_classifier(model, open_clip.tokenize, more[0].split(","), templates).T
    print((100 * images(sorted(Path(path).rglob("*.jpg"))) @ prompts.T).softmax(1).max(1))
else:  # only the encoding, which flatters it a little
    print((images(sorted(Path(path).rglob("*.jpg"))) @ texts(json.loads(Path(more[0]).read_text())).T).shape)
