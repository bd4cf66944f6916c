import subprocess
import sys

import pytest
from torch.nn.functional import cosine_similarity

import pclip
from pclip.cli import main
from pclip.encode import bundle

KEY = bundle.Key("waterbirds", "test", "ViT-B-32")


def test_parsing_imports_nothing_heavy():
    code = "import sys, pclip.cli; pclip.cli.parser(); assert not {'torch', 'pandas'} & sys.modules.keys()"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_embed_fills_the_cache_and_exports_only_when_asked(miniature, own_data, capsys):
    assert main(["embed", "Waterbirds", "--model", "ViT-B/32"]) == 0
    assert not own_data.exists()
    assert main(["cache"]) == 0
    assert "ViT-B-32 images, clip preprocessing" in capsys.readouterr().out
    assert main(["embed", "waterbirds", "--export", "my copy"]) == 0
    exported, own = (pclip.load_data("waterbirds", source=source) for source in ("bundle", "images"))
    assert exported.provenance["images_from"] == "my copy"
    assert cosine_similarity(exported.embeddings, own.embeddings).min() > 0.9999


def test_a_transform_and_a_sample_are_exported_under_their_own_name(miniature, own_data):
    assert main(["embed", "waterbirds", "--transform", "Invert", "--images", "2", "--export"]) == 0
    inverted = bundle.read(bundle.Key("waterbirds", "test", "ViT-B-32", transform="invert"))
    plain = pclip.load_data("waterbirds", source="images", images=2)
    assert inverted.labels.files.tolist() == plain.files.tolist()
    assert len(inverted.embeddings) == 2
    assert cosine_similarity(inverted.embeddings, plain.embeddings).max() < 0.98
    assert inverted.provenance["transform_seed"] == 0


def test_a_partial_copy_cannot_replace_a_bundled_file(miniature, own_data, capsys):
    main(["embed", "waterbirds", "--export"])
    before, table = KEY.path.read_bytes(), miniature / "metadata.csv"
    table.write_text(table.read_text().replace("1,birds/chelsea.jpg,0,2,1\n", ""))
    assert main(["embed", "waterbirds", "--export"]) == 1
    assert "that your copy lacks" in capsys.readouterr().err
    assert KEY.path.read_bytes() == before


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("embed waterbird", "Did you mean 'waterbirds'"),
        ("embed waterbirds --split tset", "Did you mean 'test'"),
        ("embed waterbirds --transform blurr", "Did you mean 'blur'"),
        ("data download imagenet-x", "Unknown data set"),
        ("book robustnes", "Did you mean 'robustness'"),
        ("book robustness -p temprature 2", "Did you mean 'temperature'"),
        ("book primer -p draws 2", "Unknown parameter 'draws'"),
        ("book -p temperature 2,5", "must be a number"),
        ("book -p temperature nan", "must be a number"),
        ("book -p recompute perhaps", "true or false"),
    ],
)
def test_mistakes_get_one_line(command, message, capsys):
    assert main(command.split()) == 1
    output = capsys.readouterr()
    assert message in output.err
    assert output.err.count("\n") == 1
    assert not output.out
