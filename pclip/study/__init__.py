"""From labelled images and methods to rows of results, and from rows to verdicts."""
