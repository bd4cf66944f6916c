"""Distinct JPEG files to time with, made from the book's three openly licensed photographs. No accuracy is measured."""

from concurrent.futures import ThreadPoolExecutor

import torch
from PIL import Image

from pclip.report.photos import CREDITS, photograph


class Pictures(torch.utils.data.Dataset):
    def __init__(self, files, preprocess):
        self.files, self.preprocess = files, preprocess

    def __len__(self):
        return len(self.files)

    def __getitem__(self, row):
        return self.preprocess(Image.open(self.files[row]))


def write_photographs(folder, count, size):
    """In a folder for each class. Each has its own number in its corner, so that the cache tells them apart."""
    originals = {name: photograph(name)[0].resize(size) for name in CREDITS}

    def write(i):
        name = list(originals)[i % len(originals)]
        (folder / name).mkdir(parents=True, exist_ok=True)
        image = originals[name].copy()
        image.paste((i % 32 * 8, i // 32 % 32 * 8, i // 1024 % 32 * 8), (0, 0, 32, 32))
        image.save(path := folder / name / f"{i:05}.jpg", quality=90)
        return path

    with ThreadPoolExecutor() as pool:
        return list(pool.map(write, range(count)))
