"""The factor inference chapter's tables, figures and prose."""

from pclip.report.inference import figures, prose, tables

__all__ = ["figures", "prose", "tables"]
