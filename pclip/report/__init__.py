"""Result rows to pages: figures, tables, prose and the book build."""
