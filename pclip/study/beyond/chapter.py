"""Every row of the chapter."""

import pandas as pd

from pclip.study import results
from pclip.study.beyond import accuracy, predictors, worst_group
from pclip.study.beyond.settings import Settings


def run(settings: Settings) -> pd.DataFrame:
    return results.as_table([*accuracy.rows(settings), *worst_group.rows(settings), *predictors.rows(settings)])
