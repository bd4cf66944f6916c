"""The group robustness chapter's tables, figures and prose. Each function takes the chapter's result rows."""

from pclip.report.robustness import figures, prose, tables

__all__ = ["figures", "prose", "tables"]
