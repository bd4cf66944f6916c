"""Each command from start to exit, beside a script that does its job on stock open_clip. ViT-B/32, already downloaded.

    python benchmarks/commands.py [--rounds N] [--only COMMAND]    about 5 minutes a round on two cores

"First" has an empty cache, and "again" repeats the command.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from open_clip import IMAGENET_CLASSNAMES
from photographs import write_photographs

import pclip
from pclip import controls
from pclip.factors import prompts
from pclip.report.photos import CREDITS

PCLIP, STOCK = [Path(sys.executable).with_name("pclip")], [sys.executable, Path(__file__).with_name("stock.py")]


def seconds(command, **environment):
    start = time.perf_counter()
    subprocess.run(command, env=os.environ | environment, check=True, capture_output=True)
    return time.perf_counter() - start


def evaluation_prompts():
    real = pclip.Classifier(pclip.load(), CREDITS, "background")
    methods = [pclip.Classifier(real.clip, CREDITS), real, *controls.irrelevant(real), *controls.gibberish(real)]
    groups = (group for each in methods for name in CREDITS for group in prompts(each.templates, name, each.factors))
    return sorted({text for group in groups for text in group})


def jobs(folder):
    classes = ",".join(CREDITS)
    sets = {
        "1 photograph": (1, (500, 375)),
        "300 photographs": (300, (500, 375)),
        "20 of 12 megapixels": (20, (4000, 3000)),
    }
    for name, shape in sets.items():
        write_photographs(folder / name, *shape)
        yield (
            f"classify, {name}",
            ["classify", folder / name, "--classes", classes],
            ["classify", folder / name, classes],
        )
    write_photographs(folder / "few", 30, (500, 375))
    (folder / "prompts.json").write_text(json.dumps(evaluation_prompts()))
    for name, images in ("30", folder / "few"), ("300", folder / "300 photographs"):
        yield f"evaluate, {name} photographs", ["evaluate", images], ["evaluate", images, folder / "prompts.json"]
    for count in 10, 500:
        (path := folder / f"{count}.txt").write_text("\n".join(IMAGENET_CLASSNAMES[:count]))
        yield f"audit, {count} classes", ["audit", "--classes", path], ["audit", path]


def main(rounds, only):
    print(f"pclip --help: {statistics.median(seconds([*PCLIP, '--help']) for _ in range(5)):.2f} s")
    bare = statistics.median(seconds([sys.executable, "-c", "import torch"]) for _ in range(3))
    print(f"import torch: {bare:.2f} s\n")
    print("| Seconds | Stock | First | Again |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, ours, theirs in jobs(Path(scratch)):
            if not name.startswith(only):
                continue
            times = []
            for _ in range(rounds):
                cache = tempfile.mkdtemp(dir=scratch)
                times.append([seconds(STOCK + theirs), *(seconds(PCLIP + ours, PCLIP_CACHE=cache) for _ in range(2))])
            print(
                f"| {name} | {' | '.join(f'{statistics.median(each):.1f}' for each in zip(*times, strict=True))} |",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--only", default="", metavar="COMMAND")
    main(**vars(parser.parse_args()))
