"""The experiments: one module a chapter, each returning tidy result rows."""
