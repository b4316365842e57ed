"""Ratings and verdicts: their tables, the readers that build them, and their splits."""
