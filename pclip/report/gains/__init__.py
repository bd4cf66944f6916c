"""The factor-conditioned gains chapter's tables, figures and prose."""

from pclip.report.gains import figures, prose, tables

__all__ = ["figures", "prose", "tables"]
