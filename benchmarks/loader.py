"""From JPEG files to batches of pixels, with no model: pclip's worker processes beside a stock DataLoader's.

    python benchmarks/loader.py [--images N]    under a minute on two cores; Linux only

Both have a process for each core. pclip's time includes reading each file's digest, as its cache needs.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import open_clip
import torch
from photographs import Pictures, write_photographs

from pclip.encode import files, loader, pixels
from pclip.machine import cores

BATCH, PREPROCESS = 128, open_clip.image_transform(224, is_train=False)


def stock(paths):
    return sum(map(len, torch.utils.data.DataLoader(Pictures(paths, PREPROCESS), BATCH, num_workers=cores())))


def ours(paths):
    digests, fit = [*map(files.content_digest, paths)], pixels.preprocessing("clip", PREPROCESS, 224).fit
    batches = [range(len(paths))[start : start + BATCH] for start in range(0, len(paths), BATCH)]
    found = loader.in_processes(lambda row: np.asarray(fit(files.decode(paths[row], digests[row]))), batches, cores())
    return sum(len(batch.rows) for batch in found)


def main(images):
    rates = {stock: [], ours: []}
    with tempfile.TemporaryDirectory() as folder:
        paths = write_photographs(Path(folder), images, (500, 375))
        for run in [*rates] * 3:
            start = time.perf_counter()
            rates[run].append(run(paths) / (time.perf_counter() - start))
    for run, each in rates.items():
        print(f"{run.__name__}: {statistics.median(each):,.0f} a second ({min(each):,.0f} to {max(each):,.0f})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--images", type=int, default=1024 * cores(), metavar="N")
    main(**vars(parser.parse_args()))
