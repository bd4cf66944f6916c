"""Labelled image sets in their official layouts, and the vocabulary files."""
