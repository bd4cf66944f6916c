"""From rows of results to pages: tables, figures, commentary and the book build."""
