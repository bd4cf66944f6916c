"""The PerceptionCLIP tables chapter's tables, figures and prose."""

from pclip.report.tables import figures, prose, tables

__all__ = ["figures", "prose", "tables"]
