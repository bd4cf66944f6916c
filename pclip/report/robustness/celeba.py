"""The chapter's sentences about CelebA, and its section as a whole, which other parameters may leave empty."""

import pandas as pd
from IPython.display import display

from pclip.datasets.celeba import RARE
from pclip.report.page import estimate, listing, say
from pclip.report.robustness import figures, prose, tables
from pclip.report.robustness.rows import measured
from pclip.report.wording import decided, signs, verdict
from pclip.study.celeba import ALL_THREE, AUTHORS
from pclip.study.claims import STANDARD
from pclip.study.groups import OVER_CONTROL, PERCEPTION, PLAIN
from pclip.study.results import COMPUTED, NOT_RUN, RECORDED, distinct, select

ABSENT = (
    "These rows have no record for these parameters. With the set, `--recompute` fills them, for the backbones of "
    "Table 8."
)


def complete(faces: pd.DataFrame) -> bool:
    return bool(len(faces)) and not (faces["origin"] == NOT_RUN).any()


def unmarked(faces: pd.DataFrame) -> pd.DataFrame:
    """The section says once that its rows are recorded, so that every cell need not."""
    return faces.replace({"origin": {RECORDED: COMPUTED}})


def changes(faces: pd.DataFrame) -> str:
    return listing(f"{estimate(row)} for {row.model}" for row in decided(faces, "R3").itertuples())


def answer(faces: pd.DataFrame) -> str:
    if not complete(faces):
        return "**R3 is not decided here.**"
    return (
        f"{verdict(faces, 'R3', 'backbone')} On {faces['n'].max():,} faces of CelebA, inferring gender, age and race "
        f"changes the worst group by {changes(faces)}."
    )


def groups(faces: pd.DataFrame) -> None:
    """Who is misclassified, before and after."""
    if not complete(faces):
        return say(ABSENT)
    figures.groups(faces)
    weakest = pd.DataFrame(prose.weakest(faces, model=model, method=PLAIN) for model in distinct(faces, "model"))
    each = [f"“{group}” for {listing(rows['model'])}" for group, rows in weakest.groupby("group", sort=False)]
    surprise = " It is not the rare one, which a model trained on CelebA would see least." * (
        RARE not in set(weakest["group"])
    )
    say(f"Plain CLIP's worst group is {'; '.join(each)}.{surprise}")
    display(tables.groups(unmarked(faces), STANDARD))


def gains(faces: pd.DataFrame) -> None:
    """The claim, and its control."""
    if not complete(faces):
        return say(ABSENT)
    display(tables.controls(unmarked(faces), STANDARD))
    alone = measured(faces, method=PERCEPTION, factor="gender", metric="worst_group_gain")
    average = measured(faces, method=PERCEPTION, factor=ALL_THREE, metric="gain")
    say(
        f"{verdict(faces, 'R3', 'backbone')} With all three factors, the average is {signs(average, 'backbone')}. "
        f"With gender alone, the worst group is {signs(alone, 'backbone')}.\n\n"
        f"**Real words against meaningless suffixes:** {prose.against(faces, OVER_CONTROL, 'comparison')}."
    )


def figures_of_paper(faces: pd.DataFrame) -> None:
    """Table 8 beside ours. The authors' protocol keeps its own temperature, so it is there under any."""
    if not len(measured(faces)):
        return say(ABSENT)
    display(tables.beside_paper(unmarked(faces)))
    gains = select(measured(faces, protocol=AUTHORS.name, method=PERCEPTION), claim="R3", metric="worst_group_gain")
    say(
        f"Our intervals hold {prose.matches(faces, STANDARD)} published figures under the standard protocol, and "
        f"{prose.matches(faces, AUTHORS.name)} under the authors'. Under theirs, all three factors leave the worst "
        f"group {signs(gains, 'backbone')}."
    )
