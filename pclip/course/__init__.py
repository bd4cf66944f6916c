"""Building and grading the assignments."""
