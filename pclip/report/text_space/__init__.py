"""The text-space chapter's tables, figures and prose."""

from pclip.report.text_space import figures, prose, tables

__all__ = ["figures", "prose", "tables"]
