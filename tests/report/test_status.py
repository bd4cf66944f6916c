import io

from tqdm import tqdm

from pclip.report.status import Status


def test_a_log_gets_one_line_a_chapter_and_its_messages_but_no_bars(capsys):
    bars, status = io.StringIO(), Status()
    for total, options in (10, {"unit": " prompts"}), (None, {}), (6e8, {"unit": "B", "unit_scale": True}):
        with tqdm(desc="ViT-B-16", total=total, file=bars, mininterval=0, leave=False, **options) as bar:
            bar.update(3)
    with status.chapter("tables") as errors:
        errors.write(bars.getvalue())
        assert status._running["tables"].startswith("tables (ViT-B-16 3.00/600M")
        errors.write("Not recomputed: the celeba record [1/2].\n")
    status.close()
    assert capsys.readouterr().err == "tables: Not recomputed: the celeba record [1/2].\ntables          0 s\n"
