"""The group robustness chapter's tables, figures and prose. Most take one data set's rows, from `by_set`."""

from pclip.report.robustness import celeba, figures, prose, tables
from pclip.report.robustness.rows import by_set

__all__ = ["by_set", "celeba", "figures", "prose", "tables"]
