"""The figures, tables and prose of the chapter on our own methods."""

from pclip.report.beyond import figures, prose, tables

__all__ = ["figures", "prose", "tables"]
