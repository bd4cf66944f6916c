"""Every row of the chapter."""

import pandas as pd

from pclip.study import results
from pclip.study.beyond import default, imagenet, predictors, worst_group
from pclip.study.beyond.settings import Settings


def run(settings: Settings) -> pd.DataFrame:
    return results.as_table(row for part in (imagenet, default, worst_group, predictors) for row in part.rows(settings))
