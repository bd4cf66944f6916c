"""Peak memory of `pclip classify --report` on 1,000 and on 10,000 images. Linux only.

    python benchmarks/memory_of_classify.py    about 2 minutes

The model is ViT-B/32 with its image tower cut to one block, which saves time and holds as much for each image.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from photographs import write_photographs

COMMAND = """
import resource, sys, pclip, pclip.cli
clip = pclip.load(device="cpu")
del clip.model.visual.transformer.resblocks[1:]
pclip.load = lambda _, precision: clip
assert pclip.cli.main() == 0
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9)
"""

for count in 1_000, 10_000:
    with tempfile.TemporaryDirectory() as scratch:
        write_photographs(Path(scratch, "photos"), count, (320, 240))
        arguments = ["classify", "photos", "--classes", "cat,cup", "--factors", "background", "--report", "sheet.html"]
        environment = os.environ | {"PCLIP_CACHE": scratch}
        output = subprocess.check_output([sys.executable, "-c", COMMAND, *arguments], cwd=scratch, env=environment)
        print(f"{count:,} images: {float(output.split()[-1]):.2f} GB")
